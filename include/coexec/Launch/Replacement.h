//===- Replacement.h - Our code in place of one job's -----------*- C++ -*-===//

#ifndef COEXEC_LAUNCH_REPLACEMENT_H
#define COEXEC_LAUNCH_REPLACEMENT_H

#include "coexec/Launch/Competition.h"

namespace coexec::launch {

/// A device compile or link.
struct DeviceJob {
  CommandLine Command;
  std::string Version; ///< The line that names its compiler.
  std::string Scratch; ///< A directory that the caller removes.
  /// Under -save-temps, other jobs have done its work.
  bool HasRun = false;
};

/// Runs \p Job, and leaves in its output the winner for each kernel. If none is
/// ours it says why, or fails with the reason under Options::Force. Returns the
/// compiler's exit code, and sets \p MayPass if another try may end otherwise.
llvm::Expected<int> runAndImprove(const DeviceJob &Job, const Options &Asked,
                                  bool &MayPass);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_REPLACEMENT_H
