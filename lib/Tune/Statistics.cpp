//===- Statistics.cpp - Medians, and whether they differ ------------------===//

#include "coexec/Tune/Statistics.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

/// How many samples may be dropped from each end: the count below the true
/// median is binomial.
size_t droppable(size_t Count) {
  constexpr double EachTail = 0.005;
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
  return {(Samples[(Count - 1) / 2] + Samples[Count / 2]) / 2, Samples[Dropped],
          Samples[Count - 1 - Dropped]};
}

Judgement judge(const Reply &Samples) {
  Judgement J{ratioOf(Samples.Baseline, Samples.Candidate),
              ratioOf(Samples.Baseline, Samples.Control)};
  // Where code lies in memory is worth about this much.
  constexpr double SmallestEffect = 1.005;
  const double Bar =
      std::max({SmallestEffect, J.Control.Median, 1 / J.Control.Median});
  if (J.Speedup.Low > Bar)
    J.Is = Verdict::Faster;
  else if (J.Speedup.High < 1 / Bar)
    J.Is = Verdict::Slower;
  return J;
}

} // namespace coexec::tune
