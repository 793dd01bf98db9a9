//===- Tool.h - How each of our programs ends -------------------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_SYSTEM_TOOL_H
#define COEXEC_SUPPORT_SYSTEM_TOOL_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// \p Name starts the program's errors. It exits with \p PassingStatus after a
/// failure that may pass, and with 1 after any other.
void nameTool(const char *Name, int PassingStatus = 1);

/// Returns the exit status that \p Run gives. It is an error if that fails,
/// runs out of memory or cannot write its output.
int runTool(const char *Name, llvm::function_ref<llvm::Expected<int>()> Run,
            int PassingStatus = 1);

/// Prints one error, removes the temporary files and exits. It is for a
/// program's own code, since a library leaves that decision to its caller.
[[noreturn]] void exitWithError(llvm::Error Failure);
[[noreturn]] void exitWithError(const llvm::Twine &Message);

/// Like llvm::ExitOnError, but by way of exitWithError().
void orExit(llvm::Error Failure);
template <typename T> T orExit(llvm::Expected<T> Value) {
  orExit(Value.takeError());
  return std::move(*Value);
}

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_TOOL_H
