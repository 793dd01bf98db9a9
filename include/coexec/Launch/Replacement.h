//===- Replacement.h - Our code in place of one job's -----------*- C++ -*-===//

#ifndef COEXEC_LAUNCH_REPLACEMENT_H
#define COEXEC_LAUNCH_REPLACEMENT_H

#include "coexec/Support/System/Process.h"

namespace coexec::launch {

/// What the user gives coexec-cc ahead of the compiler.
struct Options {
  bool AllowForks = false;
  bool Force = false; ///< Ours need only be safe, and is required.
  bool OptIn = false; ///< Only marks and the tuned file select kernels.
  bool Verbose = false;
  CommandLine Settings; ///< For coexec-llc.
};

/// \p Job is a device compile or link that has just run, and \p Version names
/// its compiler. This tries our back end on the same input, and replaces the
/// job's output if that is safe, and faster or less wrong. If not, it says why
/// and calls \p OnKept, or fails with the reason under Options::Force.
llvm::Error
improve(const CommandLine &Job, llvm::StringRef Version, const Options &Asked,
        llvm::function_ref<void(llvm::StringRef Reason)> OnKept = nullptr);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_REPLACEMENT_H
