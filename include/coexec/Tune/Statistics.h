//===- Statistics.h - Medians, and whether they differ ----------*- C++ -*-===//

#ifndef COEXEC_TUNE_STATISTICS_H
#define COEXEC_TUNE_STATISTICS_H

#include "coexec/Tune/Job.h"

namespace coexec::tune {

/// A median with its 99% confidence interval.
struct Estimate {
  double Median = 0;
  double Low = 0;
  double High = 0;

  void fields(auto &&Field) {
    Field("median", Median);
    Field("low", Low);
    Field("high", High);
  }
};

/// From order statistics, which assume nothing of the distribution.
Estimate medianOf(std::vector<double> Samples);

enum class Verdict { Slower, NoDifference, Faster };
constexpr auto enumNames(Verdict) {
  return std::array{"slower", "no difference", "faster"};
}

struct Judgement {
  Estimate Speedup; ///< The baseline's time over the candidate's.
  Estimate Control; ///< The same for a second copy of the baseline.
  Verdict Is = Verdict::NoDifference;
};

/// Pairs the samples of each round, which cancels drift.
Judgement judge(const Reply &Samples);

} // namespace coexec::tune

#endif // COEXEC_TUNE_STATISTICS_H
