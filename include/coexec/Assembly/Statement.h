//===- Statement.h - What an inline assembly statement does -----*- C++ -*-===//
//
// LLVM takes a statement for a black box with operands. We put a stand-in
// register in place of each operand, and have LLVM's assembler parse the text:
//
//   ds_read_b128 $0, $1 offset:$2       "=v"(%5), "v"(%9), "i"(64)
//   ds_read_b128 v[0:3], v4 offset:64   fields 0 and 1 are operands 0 and 1
//
// So a statement reads the same before and after allocation. It is opaque if it
// does not parse, or if it does more to registers than its operands admit.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ASSEMBLY_STATEMENT_H
#define COEXEC_ASSEMBLY_STATEMENT_H

#include "coexec/Model/Opcodes.h"
#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/MC/MCInst.h"
#include <memory>

namespace coexec {

struct ParsedInstruction {
  llvm::MCInst Inst; ///< With stand-in registers.
  const llvm::MCInstrDesc *Desc = nullptr;
  OpcodeRef Opcode;
  /// Pairs of a field of Inst and the operand of the statement that fills it.
  llvm::SmallVector<std::pair<unsigned, unsigned>, 4> Fields;

  /// With the registers of \p Asm, which must be allocated.
  llvm::MCInst in(const llvm::MachineInstr &Asm) const;
};

/// One that an instruction uses though no field names it, such as SCC or M0, or
/// that the text names itself.
struct SpecialRegister {
  llvm::MCRegister Register;
  bool IsWritten = false;

  bool operator==(const SpecialRegister &) const = default;
};

struct Statement {
  /// Completes "it ..."; empty if the statement is understood.
  std::string WhyOpaque;
  /// Empty if it is opaque.
  std::vector<ParsedInstruction> Instructions;
  llvm::SmallVector<SpecialRegister, 2> Special;
  /// Pairs of an output and an operand that is read after it is written. The
  /// allocator keeps these apart only if the author wrote "=&".
  llvm::SmallVector<std::pair<unsigned, unsigned>, 0> MustDiffer;

  bool isOpaque() const { return !WhyOpaque.empty(); }

  /// Those of Special that \p Asm has no operand for.
  llvm::SmallVector<SpecialRegister, 2>
  undeclaredBy(const llvm::MachineInstr &Asm) const;
  /// Whether allocation has put a pair of MustDiffer into one register.
  bool overwritesInputOf(const llvm::MachineInstr &Asm) const;
};

/// \p Asm must be inline assembly. Each thread remembers its answers.
std::shared_ptr<const Statement> readStatement(const llvm::MachineInstr &Asm);

/// The start of the statement as the author wrote it, on one line, in quotes.
std::string quoteStatement(const llvm::MachineInstr &Asm);

} // namespace coexec

#endif // COEXEC_ASSEMBLY_STATEMENT_H
