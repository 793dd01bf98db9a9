//===- ExpertMode.h - Whether LLVM will turn on expert mode -----*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HOST_EXPERTMODE_H
#define COEXEC_PLUGIN_HOST_EXPERTMODE_H

#include "llvm/IR/Function.h"

namespace coexec {

/// Of LLVM's flag, and of its function attribute.
constexpr llvm::StringRef ExpertModeName = "amdgpu-expert-scheduling-mode";

/// Whether the flag or the attribute asks for it. We never do so ourselves,
/// since users report faults with it on some steppings.
bool asksForExpertMode(const llvm::Function &F);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_EXPERTMODE_H
