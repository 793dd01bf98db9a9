//===- Calibration.h - Fits the model to microbenchmarks --------*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_SELFTEST_CALIBRATION_H
#define COEXEC_TOOLS_TUNE_SELFTEST_CALIBRATION_H

#include "Benchmarks.h"
#include "coexec/Tune/Run/Statistics.h"
#include "coexec/Tune/Worker/Client.h"

namespace coexec::tune {

struct BenchmarkResult {
  Benchmark Of;
  double Modelled = 0; ///< Clocks, under the built-in model.
  std::optional<Estimate> Measured = {};
  /// Why it failed, or why its measurement was refused. This is our own text,
  /// and so may go on the page.
  std::string Failure = {};

  /// Whether it was measured, and the built-in model is off.
  bool differs() const;
};

struct Calibration {
  std::vector<BenchmarkResult> Results;
  /// Without one, Failure says why no measurement can be trusted.
  std::optional<Gpu> Fitted;
  std::string Failure;
};

/// It warns of whatever goes wrong, with details that the result leaves out.
Calibration calibrate(const Gpu &G, const Device &Dev, WorkerClient &Worker);

/// Whether calibrate() may move the constant of this name on that GPU.
bool isCalibrated(const Calibration &Done, llvm::StringRef Constant);

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_SELFTEST_CALIBRATION_H
