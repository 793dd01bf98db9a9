//===- Extraction.h - A module with only some of its kernels ----*- C++ -*-===//
//
// The code of such a module is spliced into the compiler's object for the whole
// one. It has its own copy of each callee, and shares the variables.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_SPLICING_EXTRACTION_H
#define COEXEC_COMPILE_SPLICING_EXTRACTION_H

#include "llvm/IR/Module.h"

namespace coexec {

/// Why \p Kernel cannot be compiled apart from its module; empty if it can.
llvm::StringRef whyInseparable(llvm::Function &Kernel);

/// Deletes all that \p Kernels do not need. None may be inseparable.
void extractKernels(llvm::Module &M, llvm::ArrayRef<llvm::Function *> Kernels);

} // namespace coexec

#endif // COEXEC_COMPILE_SPLICING_EXTRACTION_H
