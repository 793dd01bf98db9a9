//===- Statistics.h - Medians, and whether they differ ----------*- C++ -*-===//
//
// GPU timings have outliers and drift, so nothing here assumes a distribution.
// Each round gives one ratio, the baseline's time over the candidate's, in
// which slow drift cancels. The speed-up is the median of the ratios.
//
// A sample falls below the true median with probability 1/2, so the number that
// do is binomial. Of 50 samples, at most 15 fall below it with probability
// 0.3%, and likewise above. The 16th and 35th in order thus bound a 99%
// interval.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RUN_STATISTICS_H
#define COEXEC_TUNE_RUN_STATISTICS_H

#include "coexec/Tune/Worker/Job.h"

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

Estimate medianOf(std::vector<double> Samples);

enum class SpeedChange { Slower, NoDifference, Faster };
constexpr auto enumNames(SpeedChange) {
  return std::array{"slower", "no difference", "faster"};
}

struct TimingComparison {
  Estimate Speedup; ///< The baseline's time over the candidate's.
  Estimate Control; ///< The same for a second copy of the baseline.
  SpeedChange Change = SpeedChange::NoDifference;
};

/// The candidate is faster or slower only if the whole interval of its speed-up
/// lies beyond both the control's difference and a fixed minimum.
TimingComparison compareTimings(const JobReply &Samples);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_STATISTICS_H
