//===- Miscompiles.h - Mistakes for the proof to catch ----------*- C++ -*-===//
//
// Unlike the checker's mutations, these stay in the code, so that the tests'
// interpreter can tell whether each changes a result.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_MISCOMPILES_H
#define COEXEC_TEST_MISCOMPILES_H

#include "llvm/CodeGen/MachineFunction.h"

namespace coexec::test {

/// Makes one mistake of a \p Kind in allocated code, at an instruction whose
/// name starts with \p Opcode, and prints that instruction. Returns false if \p
/// MF has no place for one.
bool miscompile(llvm::MachineFunction &MF, llvm::StringRef Kind,
                llvm::StringRef Opcode, unsigned Seed, llvm::raw_ostream &OS);

} // namespace coexec::test

#endif // COEXEC_TEST_MISCOMPILES_H
