//===- InstructionSet.h - LLVM's opcodes and registers ----------*- C++ -*-===//

#ifndef COEXEC_ISA_INSTRUCTIONSET_H
#define COEXEC_ISA_INSTRUCTIONSET_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include <optional>

namespace coexec {

/// Not valid if there is none.
llvm::MCRegister findRegister(const llvm::MCRegisterInfo &Registers,
                              llvm::StringRef Name);

/// The index of the operand matrix_a_reuse, if the opcode has one.
/// matrix_b_reuse is the next. LLVM does not export its names of operands.
std::optional<unsigned> findReuseOperand(const Gpu &G, OpcodeRef Opcode,
                                         const llvm::MCInstrDesc &Desc);

/// Remembers its answers, so give each thread its own.
class InstructionSet {
public:
  InstructionSet(const Gpu &G, const llvm::MCInstrInfo &Opcodes,
                 const llvm::MCRegisterInfo &Registers)
      : G(G), Opcodes(Opcodes), Registers(Registers) {}

  const Gpu &gpu() const { return G; }

  /// Without operands. Empty for a matrix opcode that the model lacks.
  std::optional<Instruction> describe(unsigned Opcode);

  /// With the operands of an encoded instruction.
  std::optional<Instruction> translate(const llvm::MCInst &Inst);

  void addOperand(Instruction &I, llvm::MCRegister Register, Role Use);

  /// Whether \p Register is part of EXEC or MODE, which govern every vector
  /// instruction. They are left out of operand lists.
  bool isControl(llvm::MCRegister Register) const;

  /// Fills in what the places of the operands imply: a matrix instruction's C,
  /// and the fields of the encoding. \p Sources has one entry for each source
  /// field, which is an index into the operands unless it holds a constant.
  static void assignFields(Instruction &I,
                           llvm::ArrayRef<std::optional<unsigned>> Sources);

  /// Whether operand \p Index of \p Opcode is a source field.
  bool isSourceField(unsigned Opcode, unsigned Index) const;

  /// For building instructions, since LLVM does not export its numbers. Both
  /// names must exist, and Opcodes.def has those of opcodes.
  const llvm::MCInstrDesc &opcodeNamed(llvm::StringRef Name);
  llvm::MCRegister registerNamed(llvm::StringRef Name) const;

private:
  llvm::SmallVector<RegisterRange, 1> rangesOf(llvm::MCRegister Register) const;

  const Gpu &G;
  const llvm::MCInstrInfo &Opcodes;
  const llvm::MCRegisterInfo &Registers;
  llvm::DenseMap<unsigned, std::optional<Operation>> Operations;
  llvm::DenseMap<unsigned, llvm::SmallVector<RegisterRange, 1>> Ranges;
  llvm::StringMap<unsigned> OpcodesByName;
};

} // namespace coexec

#endif // COEXEC_ISA_INSTRUCTIONSET_H
