//===- Selection.h - Which functions asked for us ---------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_SELECTION_H
#define COEXEC_PLUGIN_SELECTION_H

#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

namespace coexec {

constexpr llvm::StringRef StrategyName = "amdgpu-sched-strategy";
constexpr llvm::StringRef PostStrategyName = "amdgpu-post-sched-strategy";

/// The value of LLVM's own flag; empty if it was not given.
llvm::StringRef strategyFlag();

bool isSelected(const llvm::Function &F);
bool forbidsPostRAScheduling(const llvm::Function &F);

/// Where LLVM has a "coexec" of its own, respells \p F's choice so that LLVM
/// runs it for "upstream-coexec" and not for "coexec".
llvm::Error claimStrategyName(llvm::Function &F);

} // namespace coexec

#endif // COEXEC_PLUGIN_SELECTION_H
