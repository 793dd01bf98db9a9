//===- ShippedKernels.h - Checks and times hip-kernels ----------*- C++ -*-===//
//
// They ship as the bitcode that Clang made when CoExec was built, beside their
// launch files. So this release's scheduler compiles them on the user's
// machine, and under a model that was fitted there.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TOOLS_TUNE_SELFTEST_SHIPPEDKERNELS_H
#define COEXEC_TOOLS_TUNE_SELFTEST_SHIPPEDKERNELS_H

#include "coexec/Model/Gpu.h"
#include "coexec/Tune/Run/Statistics.h"
#include "coexec/Tune/Worker/Client.h"

namespace coexec::tune {

/// One of CoExec's builds against stock's, at one size.
struct KernelResult {
  std::string Kernel;
  std::string Size;
  llvm::StringRef Model;   ///< The one that it was scheduled under.
  bool IsSameCode = false; ///< As stock's, which was then run alone.
  std::optional<double> ModelledGain = {};
  /// Of stock's build. These two are empty after a failure.
  std::optional<Estimate> Microseconds = {};
  std::optional<TimingComparison> Timing = {};
  /// This is our own text, and so may go on the page.
  std::string Failure = {};
};

/// Empty if none is shipped for \p G. A build under \p Fitted, and one without
/// the judge's margin, is tried wherever it is new code. It warns of whatever
/// goes wrong, with details that the results leave out.
std::vector<KernelResult> runShippedKernels(const Gpu &G,
                                            const std::optional<Gpu> &Fitted,
                                            const TimingMethod &Method,
                                            WorkerClient &Worker);

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_SELFTEST_SHIPPEDKERNELS_H
