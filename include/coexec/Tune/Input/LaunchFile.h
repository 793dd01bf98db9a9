//===- LaunchFile.h - Reads how to launch a kernel --------------*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_LAUNCHFILE_H
#define COEXEC_TUNE_INPUT_LAUNCHFILE_H

#include "coexec/Tune/Input/Dispatch.h"
#include "llvm/Support/Error.h"

namespace coexec::tune {

struct ProblemSize {
  std::string Label;     ///< Such as "M=4096 N=4096".
  Dispatch Launch;       ///< Not yet bound to a code object.
  uint64_t Launches = 0; ///< How often a recorded program made it.
};

/// One YAML document of a launch file, with its formulas evaluated.
struct LaunchSpec {
  std::string Location;           ///< "file:line", for errors.
  std::string Kernel;             ///< As findKernels takes it.
  std::vector<std::string> Flags; ///< For the compiler.
  std::vector<ProblemSize> Sizes;
};

/// docs/launch-files.md has the format. \p Gpu decides what `wave` and `fp8`
/// mean.
llvm::Expected<std::vector<LaunchSpec>> readLaunchFile(llvm::StringRef Path,
                                                       llvm::StringRef Gpu);

/// The same, for the \p Text of the file.
llvm::Expected<std::vector<LaunchSpec>> parseLaunchFile(llvm::StringRef Text,
                                                        llvm::StringRef Path,
                                                        llvm::StringRef Gpu);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_LAUNCHFILE_H
