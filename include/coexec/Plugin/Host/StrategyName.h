//===- StrategyName.h - Shares a flag with LLVM -----------------*- C++ -*-===//
//
// -amdgpu-sched-strategy is LLVM's own flag and attribute. LLVM 22 takes the
// value "coexec" for its default, but LLVM 23 has a scheduler of that name.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_HOST_STRATEGYNAME_H
#define COEXEC_PLUGIN_HOST_STRATEGYNAME_H

#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

namespace coexec {

constexpr llvm::StringRef StrategyName = "amdgpu-sched-strategy";

/// The value of LLVM's own flag; empty if it was not given.
llvm::StringRef strategyFlag();

/// Whether \p F asks for the plugin, by attribute, flag or module flag.
bool isSelected(const llvm::Function &F);

/// The strategy of LLVM's that \p F has in place of the default; else empty.
llvm::StringRef otherStrategyOf(const llvm::Function &F);

/// Where LLVM has a "coexec" of its own, respells \p F's choice so that LLVM
/// runs it for "upstream-coexec" and not for "coexec".
llvm::Error claimStrategyName(llvm::Function &F);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_STRATEGYNAME_H
