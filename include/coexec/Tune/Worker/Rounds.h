//===- Rounds.h - The order in which builds are timed -----------*- C++ -*-===//
//
// A GPU's clocks and temperature drift, so timing one build after another would
// favour one of them. Instead, each round times the baseline (B), the control
// (A) and the candidate (C) once, and the rounds cycle through all six orders:
//
//   BAC  BCA  ABC  ACB  CBA  CAB  BAC ...
//
// The control is the baseline loaded a second time, so any difference between
// those two is noise. It is the caller that launches the builds.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_ROUNDS_H
#define COEXEC_TUNE_WORKER_ROUNDS_H

#include "coexec/Tune/Worker/Job.h"
#include <functional>

namespace coexec::tune {

/// Writing this much evicts everything from the caches of \p Gpu.
uint64_t flushBytes(llvm::StringRef Gpu, int L2Bytes);

class Rounds {
public:
  /// Launches a build that many times, and returns the mean microseconds.
  using Timer =
      std::function<double(size_t Build, unsigned Launches, bool Cold)>;

  /// \p Method may change until the samples are taken.
  Rounds(const TimingMethod &Method, size_t Builds, Timer Time)
      : Method(Method), Builds(Builds), Time(std::move(Time)) {}

  /// For launches that may not follow one another directly.
  void forbidBatches() { MayBatch = false; }

  /// Brings the clocks up under all builds alike, and sizes the batch. Returns
  /// the microseconds of the slowest.
  double warmUp();

  /// Adds a sample of each round to each build's list. Returns false if HIP
  /// keeps reporting no time.
  [[nodiscard]] bool sample(llvm::ArrayRef<std::vector<double> *> Lists);

private:
  bool sampleOnce(size_t Build, std::vector<double> &List);

  const TimingMethod &Method;
  size_t Builds;
  Timer Time;
  unsigned Batch = 1;
  bool MayBatch = true;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_ROUNDS_H
