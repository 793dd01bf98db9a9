//===- LaunchFile.h - How to run a kernel, as users write it ----*- C++ -*-===//

#ifndef COEXEC_TUNE_LAUNCHFILE_H
#define COEXEC_TUNE_LAUNCHFILE_H

#include "coexec/Tune/Job.h"

namespace coexec::tune {

struct Size {
  std::string Label; ///< Such as "M=4096 N=4096".
  Dispatch Launch;   ///< Not yet bound to a code object.
};

struct LaunchPlan {
  std::string Place; ///< The file and line.
  std::string Kernel;
  std::vector<std::string> Flags;
  std::vector<Size> Sizes;
};

/// One plan for each of the file's documents. docs/launch-files.md has the
/// format.
llvm::Expected<std::vector<LaunchPlan>> readLaunchFile(llvm::StringRef Path,
                                                       llvm::StringRef Gpu);

} // namespace coexec::tune

#endif // COEXEC_TUNE_LAUNCHFILE_H
