//===- Replacement.h - Our code in place of one job's -----------*- C++ -*-===//

#ifndef COEXEC_LAUNCH_REPLACEMENT_H
#define COEXEC_LAUNCH_REPLACEMENT_H

#include "coexec/Compile/Report.h"
#include "coexec/Support/System/Process.h"
#include "coexec/Support/TunedFile.h"

namespace coexec::launch {

/// What the user gives coexec-cc ahead of the compiler.
struct Options {
  bool AllowForks = false;
  bool Force = false; ///< Ours need only be safe, and is required.
  bool OptIn = false; ///< Only marks and the tuned file select kernels.
  bool Verbose = false;
  CommandLine Settings; ///< For coexec-llc.
  TunedFile Tuned;      ///< The one that they name.
  /// If it is set, it gets each job's report, and only warnings are printed.
  /// The subject is such as "gemm.hip for gfx942".
  std::function<void(llvm::StringRef Subject, const CompileReport &)> Listener;
};

/// \p Job is a device compile or link that has just run, and \p Version names
/// its compiler. This gives its input and its output to coexec-llc, and leaves
/// the winner in place of the output. If that is the compiler's code, it says
/// why, or fails with the reason under Options::Force. It sets \p MayPass if
/// another try may end otherwise.
llvm::Error improve(const CommandLine &Job, llvm::StringRef Version,
                    const Options &Asked, bool &MayPass);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_REPLACEMENT_H
