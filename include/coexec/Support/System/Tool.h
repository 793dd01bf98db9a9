//===- Tool.h - How each of our programs ends -------------------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_SYSTEM_TOOL_H
#define COEXEC_SUPPORT_SYSTEM_TOOL_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// Returns the exit status that \p Run gives. If it fails, runs out of memory
/// or cannot write its output, this prints one error and the status is 1. For
/// a failure that may pass, the status is \p PassingStatus.
int runTool(const char *Name, llvm::function_ref<llvm::Expected<int>()> Run,
            int PassingStatus = 1);

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_TOOL_H
