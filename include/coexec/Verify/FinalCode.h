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
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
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
  unsigned first() const { return Begin / 2; }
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

  bool writes() const { return As == Result; }
};

enum class Pipeline : uint8_t {
  Scalar,
  ScalarMemory,
  Vector,
  Matrix,
  Lds,
  Memory,
  Assembly, ///< An inline statement, of which only the operands are known.
};

enum Feature : uint32_t {
  Transcendental = 1 << 0,
  DoublePrecision = 1 << 1,
  DotProduct = 1 << 2,
  Dpp = 1 << 3,
  Permlane = 1 << 4,
  ReadsLane = 1 << 5,
  WritesLane = 1 << 6,
  PartialResult = 1 << 7, ///< Shifts its result into part of a register.
  Nop = 1 << 8,
  Flat = 1 << 9, ///< May reach LDS or global memory.
  WritesMemory = 1 << 10,
  FillsLds = 1 << 11,     ///< Copies from global memory straight into LDS.
  ReadsM0Early = 1 << 12, ///< Before a scalar write of it has been forwarded.
  Barrier = 1 << 13,      ///< Tells the other waves that this one has arrived.
  CacheControl = 1 << 14,
  Call = 1 << 15,
  SetsHardwareRegister = 1 << 16,
  GetsHardwareRegister = 1 << 17,
  SwitchesBanks = 1 << 18,
  ReusesA = 1 << 19,
  ReusesB = 1 << 20,
  BranchTarget = 1 << 21,
  PackedMath = 1 << 22, ///< CDNA does not run it under a matrix instruction.
  CopiesLds = 1 << 23,  ///< Between LDS and global memory, either way.
  JumpsToRegister = 1 << 24, ///< A return, a tail call or a long branch.
  WritesScc = 1 << 25,
  MarksCopies = 1 << 26, ///< An async mark.
  AwaitsMark = 1 << 27,  ///< Its immediate is how many marks may remain.
  ReadsScc = 1 << 28,
  /// It reads an inline constant as a bf16, and from its low half alone.
  IgnoresConstant = 1 << 29,
  /// Packed f32 whose low result takes a high register in a faulty way.
  HasFaultySelectors = 1 << 30,
  /// Packed bf16 whose low result takes the low half of an inline constant.
  LowResultIgnoresConstant = 1U << 31,
};

/// The counters of outstanding work that a wave can wait on.
enum HardwareCounter : uint8_t {
  LoadCnt,  ///< vmcnt before gfx12, which on CDNA counts stores too.
  StoreCnt, ///< vscnt on gfx11.
  DsCnt,    ///< lgkmcnt before gfx12, which counts scalar loads too.
  KmCnt,
  AsyncCnt,
  TensorCnt,
  XCnt,   ///< Accesses whose address is not translated yet.
  VaVdst, ///< Vector instructions that have not written their result yet.
  VmVsrc, ///< Accesses that have not read their VGPRs yet.
  NumHardwareCounters
};

/// The operations of one stream leave a counter in order. Others overtake them.
using Stream = uint8_t;
constexpr Stream NotCounted = 0;
constexpr Stream Unordered = 1;

struct FinalInstruction {
  static constexpr uint8_t NoWait = UINT8_MAX;
  static constexpr unsigned NoTarget = ~0U;

  llvm::StringRef Opcode; ///< Without LLVM's suffixes for encodings.
  Pipeline Runs = Pipeline::Scalar;
  uint32_t Features = 0;
  llvm::SmallVector<RegisterUse, 6> Operands;
  /// The count of a wait or s_nop, the banks of a switch, the scope of a cache
  /// operation, or the field that s_setreg and s_getreg name.
  uint32_t Immediate = 0;
  uint32_t Literal = 0; ///< What s_setreg_imm32_b32 writes.
  /// What an LDS access or an async copy adds to its address, if it has one.
  std::optional<int32_t> Offset;
  /// Of a scalar instruction's first two sources, those that are constants.
  std::array<std::optional<int64_t>, 2> Constants;
  const MatrixTiming *Shape = nullptr;

  std::array<Stream, NumHardwareCounters> Streams{};
  /// How many operations may remain on each counter once this has issued.
  std::array<uint8_t, NumHardwareCounters> Waits;

  unsigned Target = NoTarget; ///< The index of the instruction it may jump to.
  bool FallsThrough = true;

  FinalInstruction() { Waits.fill(NoWait); }

  bool has(uint32_t AnyOf) const { return (Features & AnyOf) != 0; }
  bool isValu() const {
    return Runs == Pipeline::Vector || Runs == Pipeline::Matrix;
  }
  bool isVectorAccess() const {
    return Runs == Pipeline::Lds || Runs == Pipeline::Memory;
  }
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

  /// The register of a s_setreg or s_getreg.
  unsigned hardwareRegister() const { return Immediate & 63; }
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
    Instructions[To].Features |= BranchTarget;
  }
};

} // namespace coexec::verify

#endif // COEXEC_VERIFY_FINALCODE_H
