//===- Instruction.h - An operation and its registers -----------*- C++ -*-===//

#ifndef COEXEC_MODEL_INSTRUCTION_H
#define COEXEC_MODEL_INSTRUCTION_H

#include "coexec/Model/Opcodes.h"
#include "coexec/Model/Operation.h"
#include "llvm/ADT/SmallVector.h"

namespace coexec {

enum class RegisterFile : uint8_t {
  Vgpr,
  Agpr,
  AnyVector, ///< A VGPR or an AGPR; the allocator has yet to choose.
  Sgpr,
  Special, ///< EXEC, SCC and the like, which count against no limit.
};

/// Consecutive 32-bit registers. All files share one range of numbers, and
/// virtual registers follow the physical ones.
struct RegisterRange {
  static constexpr uint32_t FirstVgpr = 0;
  static constexpr uint32_t FirstAgpr = 1024;
  static constexpr uint32_t FirstSgpr = 1280;
  static constexpr uint32_t FirstSpecial = 1408;
  static constexpr uint32_t FirstVirtual = 2048;

  uint32_t First = 0;
  uint16_t Count = 0;
  RegisterFile File = RegisterFile::Special;

  uint32_t end() const { return First + Count; }
  bool isVector() const { return File <= RegisterFile::AnyVector; }
  bool overlaps(const RegisterRange &Other) const {
    return First < Other.end() && Other.First < end();
  }
  bool operator==(const RegisterRange &Other) const {
    return First == Other.First && Count == Other.Count;
  }
};

/// How an instruction uses an operand.
enum class Role : uint8_t {
  Read,
  Accumulate, ///< The C operand of a matrix instruction.
  Write,
};

struct Operand {
  RegisterRange Registers;
  Role Use = Role::Read;

  bool writes() const { return Use == Role::Write; }
};

/// The VGPR in each operand field of the encoding. These decide whether two
/// instructions can issue together. On gfx1250, where a field can only address
/// one bank of 256 VGPRs at a time, they also decide when to switch banks.
struct EncodedFields {
  static constexpr int16_t NoVgpr = -1;
  static constexpr int16_t BankSize = 256;
  enum Field : uint8_t { Source0, Source1, Source2, Destination };

  std::array<int16_t, 4> Vgprs{NoVgpr, NoVgpr, NoVgpr, NoVgpr};
  bool HasLiteral = false;
};

/// One of several instructions that move as one, as those of an assembly
/// statement do.
struct Part {
  OpcodeRef Opcode;
  Operation Op;
};

/// What the model needs of a MachineInstr or an MCInst.
struct Instruction {
  OpcodeRef Opcode;
  Operation Op;
  llvm::SmallVector<Operand, 4> Operands;
  EncodedFields Fields;
  /// If it stands for several, all of them in order. Op is then the one that
  /// matters most.
  llvm::SmallVector<Part, 0> Parts = {};

  bool is(OpcodeTrait Wanted) const { return Opcode.is(Wanted); }
  /// A region has one such empty instruction after each basic block.
  bool marksBlockEnd() const {
    return Opcode.name().empty() && Op.Is == Kind::Free && Operands.empty();
  }
};

} // namespace coexec

#endif // COEXEC_MODEL_INSTRUCTION_H
