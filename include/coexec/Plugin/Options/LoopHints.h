//===- LoopHints.h - Carries nounroll to machine code -----------*- C++ -*-===//
//
// The hint is metadata on a loop's branch, which AMDGPU's structuriser
// replaces. So before it runs, we copy the hint to the instructions of the
// loop's header.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_OPTIONS_LOOPHINTS_H
#define COEXEC_PLUGIN_OPTIONS_LOOPHINTS_H

#include "llvm/IR/Function.h"

namespace coexec {

void recordLoopHints(llvm::Function &F);

/// \p Header may be null.
bool forbidsUnrolling(const llvm::BasicBlock *Header);

} // namespace coexec

#endif // COEXEC_PLUGIN_OPTIONS_LOOPHINTS_H
