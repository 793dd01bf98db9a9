//===- Wrapping.h - Runs a user's command in our place ----------*- C++ -*-===//
//
// The command's output, exit status and signals pass through, and we still get
// to say something when it has ended.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_SYSTEM_WRAPPING_H
#define COEXEC_SUPPORT_SYSTEM_WRAPPING_H

#include "coexec/Support/System/Process.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace coexec {

/// Runs \p Work in a child process, which gets the signals that are sent to us
/// and dies with us. Returns its status, as from waitpid. The child blocks and
/// ignores the signals that we were told to, as by nohup.
llvm::Expected<int> runWorker(llvm::function_ref<int()> Work);

/// Returns the exit code in \p Status, or ends this process by its signal.
int endLike(int Status);

/// Returns only if it fails, with an error from \p Tool and a shell's status.
int becomeProgram(const CommandLine &Command, llvm::StringRef Tool);

/// Adds the file \p Name of our lib folder to the end of LD_PRELOAD.
llvm::Error preloadLibrary(llvm::StringRef Name);

/// Ours, within the user's. Empty if the user has none.
std::string userCacheDirectory();

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_WRAPPING_H
