//===- Statistics.cpp - Medians, and whether they differ ------------------===//

#include "coexec/Tune/Run/Statistics.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

/// How many of the sorted samples lie outside the interval at each end. The
/// binomial terms are kept as logarithms, since 2^-Count can underflow.
size_t droppable(size_t Count) {
  constexpr double EachTail = 0.005; // Together, the 1% outside the interval.
  double LogChance = -static_cast<double>(Count) * std::log(2.0);
  double Tail = std::exp(LogChance);
  for (size_t Dropped = 0;; ++Dropped) {
    LogChance += std::log(static_cast<double>(Count - Dropped) /
                          static_cast<double>(Dropped + 1));
    Tail += std::exp(LogChance);
    if (Tail > EachTail)
      return Dropped;
  }
}

Estimate ratioOf(ArrayRef<double> Baseline, ArrayRef<double> Other) {
  std::vector<double> Ratios;
  for (const auto [Old, New] : zip(Baseline, Other))
    Ratios.push_back(Old / New);
  return Ratios.empty() ? Estimate{1, 1, 1} : medianOf(std::move(Ratios));
}

} // namespace

Estimate medianOf(std::vector<double> Samples) {
  const size_t Count = Samples.size();
  if (Count == 0)
    return {};
  sort(Samples);
  const size_t Dropped = droppable(Count);
  COEXEC_ASSERT(2 * Dropped < Count, "the interval is empty");
  return {(Samples[(Count - 1) / 2] + Samples[Count / 2]) / 2, Samples[Dropped],
          Samples[Count - 1 - Dropped]};
}

TimingComparison compareTimings(const JobReply &Samples) {
  TimingComparison J{ratioOf(Samples.Baseline, Samples.Candidate),
                     ratioOf(Samples.Baseline, Samples.Control)};
  // The address at which code is loaded can change its time by about this much.
  constexpr double SmallestEffect = 1.005;
  const double Threshold =
      std::max({SmallestEffect, J.Control.Median, 1 / J.Control.Median});
  if (J.Speedup.Low > Threshold)
    J.Change = SpeedChange::Faster;
  else if (J.Speedup.High < 1 / Threshold)
    J.Change = SpeedChange::Slower;
  return J;
}

} // namespace coexec::tune
