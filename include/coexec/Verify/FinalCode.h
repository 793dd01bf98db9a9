//===- FinalCode.h - Instructions as the hardware sees them -----*- C++ -*-===//
//
// The verifier's one view of a function. The plugin makes it from MachineInstrs
// and the analyser from disassembled bytes, both through Viewer. It holds only
// what is encoded: none of the operands that LLVM adds to track liveness.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VERIFY_FINALCODE_H
#define COEXEC_VERIFY_FINALCODE_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Opcodes.h"
#include "coexec/Verify/Opcodes.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/MC/MCInst.h"
#include <array>
#include <optional>
#include <vector>

namespace coexec::verify {

/// Consecutive registers, numbered in 16-bit halves across all files.
struct Registers {
  static constexpr unsigned FirstVgpr = 0;
  static constexpr unsigned FirstAgpr = 1024;
  static constexpr unsigned FirstSgpr = 1280;

  uint16_t Begin = 0;
  uint16_t End = 0;

  static constexpr Registers whole(unsigned First, unsigned Count = 1) {
    return {static_cast<uint16_t>(2 * First),
            static_cast<uint16_t>(2 * (First + Count))};
  }
  constexpr unsigned first() const { return Begin / 2; }
  unsigned count() const { return (End + 1) / 2 - first(); }
  bool isVgpr() const { return first() < FirstAgpr; }
  bool isVector() const { return first() < FirstSgpr; }
  bool overlaps(Registers Other) const {
    return Begin < Other.End && Other.Begin < End;
  }
  bool operator==(const Registers &) const = default;
};

// The special registers follow the SGPRs, as they do in the encoding.
constexpr Registers Sgprs = Registers::whole(Registers::FirstSgpr, 106);
constexpr Registers Vcc = Registers::whole(Registers::FirstSgpr + 106, 2);
constexpr Registers TrapTemporaries =
    Registers::whole(Registers::FirstSgpr + 108, 16);
constexpr Registers M0 = Registers::whole(Registers::FirstSgpr + 124);
constexpr Registers Exec = Registers::whole(Registers::FirstSgpr + 126, 2);
constexpr Registers ScratchBase =
    Registers::whole(Registers::FirstSgpr + 230, 2);

/// On gfx1250 an encoding holds eight bits of a VGPR's number. The rest is one
/// of four bank selectors, which s_set_vgpr_msb sets.
enum class BankField : uint8_t { Source0, Source1, Source2, Result, None };

struct RegisterUse {
  enum Role : uint8_t {
    Source,
    Accumulator, ///< The C of a matrix instruction or dot product.
    StoreData,
    LaneSelect,
    ImplicitSource,
    Result,
  };

  Registers Regs;
  Role As = Source;
  BankField Field = BankField::None;
  bool InSecondHalf = false; ///< A source of a dual instruction's Y operation.
  uint8_t Index = UINT8_MAX; ///< Among the MCInst's operands, unless implicit.

  bool writes() const { return As == Result; }
};

/// The operations of one stream leave a counter in order. Others overtake them.
using Stream = uint8_t;
constexpr Stream NotCounted = 0;
constexpr Stream Unordered = 1;

struct FinalInstruction : Meaning {
  static constexpr uint8_t NoWait = UINT8_MAX;
  static constexpr unsigned NoTarget = ~0U;

  llvm::StringRef Opcode; ///< Without LLVM's suffixes for encodings.
  /// Each operand is a register or a constant. One that the linker fills in is
  /// neither, and so is not valid.
  llvm::MCInst Inst;
  const llvm::MCInstrDesc *Desc = nullptr; ///< Null if the opcode is not known.
  OpcodeRef InModel; ///< For timing. The rules must not read the model's table.
  llvm::SmallVector<RegisterUse, 6> Operands;
  const MatrixTiming *Shape = nullptr;

  std::array<Stream, NumHardwareCounters> Streams{};
  /// How many operations may remain on each counter once this has issued.
  std::array<uint8_t, NumHardwareCounters> Waits;

  unsigned Target = NoTarget; ///< The index of the instruction it may jump to.
  bool FallsThrough = true;

  FinalInstruction() { Waits.fill(NoWait); }

  bool isBranch() const { return Target != NoTarget || !FallsThrough; }

  bool reads(Registers Regs) const {
    return llvm::any_of(Operands, [&](const RegisterUse &Use) {
      return !Use.writes() && Use.Regs.overlaps(Regs);
    });
  }
  bool writes(Registers Regs) const {
    return llvm::any_of(Operands, [&](const RegisterUse &Use) {
      return Use.writes() && Use.Regs.overlaps(Regs);
    });
  }

  bool overwritesSourceOf(const FinalInstruction &Earlier,
                          bool OnlyVgprs) const {
    return llvm::any_of(Operands, [&](const RegisterUse &Use) {
      return Use.writes() && (!OnlyVgprs || Use.Regs.isVector()) &&
             Earlier.reads(Use.Regs);
    });
  }

  /// Empty unless the source at \p Position is a constant.
  std::optional<int64_t> constantSource(unsigned Position) const {
    const unsigned Index = Desc ? Desc->getNumDefs() + Position : 0;
    if (Index < Inst.size() && Inst.getOperand(Index).isImm())
      return Inst.getOperand(Index).getImm();
    return std::nullopt;
  }

  /// The count of a wait or s_nop, the banks of a switch, the scope of a cache
  /// operation, or the field that s_setreg and s_getreg name. None of these is
  /// ever a symbol. It is 0 if the opcode has no such operand.
  uint16_t immediate() const {
    const bool HasOne = Inst.size() != 0 && std::prev(Inst.end())->isImm();
    return HasOne ? std::prev(Inst.end())->getImm() : 0;
  }

  /// The register of a s_setreg or s_getreg.
  unsigned hardwareRegister() const { return immediate() & 63; }

  /// Those that it provides, where every kind of instruction counts.
  unsigned waitStates() const {
    if (Runs == Pipeline::Assembly)
      return 0;
    return has(Nop) && !isValu() ? (immediate() & 15) + 1 : 1;
  }
};

constexpr unsigned ModeRegister = 1;

/// Whether faulting accesses are replayed, as the target ID says.
enum class Xnack : uint8_t { Off, Any, On };

struct FinalCode {
  const Gpu *Target = nullptr;
  Xnack Replay = Xnack::Any;
  /// A workgroup that is split over compute units has no LDS.
  bool HasLds = true;
  /// In layout order. The function starts at the first.
  std::vector<FinalInstruction> Instructions;

  unsigned size() const { return Instructions.size(); }
  const FinalInstruction &operator[](unsigned Index) const {
    return Instructions[Index];
  }
  void addBranch(unsigned From, unsigned To) {
    Instructions[From].Target = To;
    Instructions[To].add(BranchTarget);
  }
};

} // namespace coexec::verify

#endif // COEXEC_VERIFY_FINALCODE_H
