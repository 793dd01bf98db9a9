//===- Expansion.h - A statement's text, with its operands ------*- C++ -*-===//

#ifndef COEXEC_ASSEMBLY_EXPANSION_H
#define COEXEC_ASSEMBLY_EXPANSION_H

#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// A register that takes the place of an operand.
struct StandIn {
  std::string Spelling;
  unsigned Operand = 0;  ///< Its index in the MachineInstr.
  bool IsInput = false;  ///< It holds a value when the statement starts.
  bool IsOutput = false; ///< The statement may write it.
};

struct Expansion {
  std::string Text; ///< One instruction to a line, without comments.
  llvm::SmallVector<StandIn, 4> StandIns;
};

/// The error completes "it ...".
llvm::Expected<Expansion> expandStatement(const llvm::MachineInstr &Asm);

/// How assembly writes the VGPRs, AGPRs or SGPRs that LLVM calls \p Name; empty
/// for any other register.
std::string spellGeneralRegister(llvm::StringRef Name);

} // namespace coexec

#endif // COEXEC_ASSEMBLY_EXPANSION_H
