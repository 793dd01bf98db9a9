//===- BackEndFlags.h - A job's flags in coexec-llc's terms -----*- C++ -*-===//
//
// Most of what a user asks for is in the IR by the time that the back end runs.
// The rest reaches it as flags, and each of those has to be passed on. A flag
// that is known to be neither costs a trial of the compiler's back end.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_LAUNCH_BACKENDFLAGS_H
#define COEXEC_LAUNCH_BACKENDFLAGS_H

#include "coexec/Support/System/Process.h"

namespace coexec::launch {

struct BackEndJob {
  CommandLine Flags;
  /// For a link, the same job without its inputs and its output.
  CommandLine Link = {};
  /// Those that the job hands to its own LLVM, which ours may lack.
  CommandLine ForLlvm = {};
  CommandLine Unknown = {};
};

/// \p Job is a device compile or a device link.
llvm::Expected<BackEndJob> translateJob(const CommandLine &Job);

/// \p Job without \p Flags, which are from its ForLlvm or Unknown.
CommandLine withoutFlags(const CommandLine &Job,
                         llvm::ArrayRef<std::string> Flags);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_BACKENDFLAGS_H
