//===- IdleRequests.h - Requests that can do nothing ------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_OPTIONS_IDLEREQUESTS_H
#define COEXEC_PLUGIN_OPTIONS_IDLEREQUESTS_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
} // namespace llvm

namespace coexec {

/// Warns of a strategy that does not exist, a model file for other GPUs, and a
/// launch that a kernel cannot have. Call it once the requests are attributes.
/// A second call says nothing.
void warnOfIdleRequests(llvm::Module &M, llvm::StringRef DefaultGpu);

} // namespace coexec

#endif // COEXEC_PLUGIN_OPTIONS_IDLEREQUESTS_H
