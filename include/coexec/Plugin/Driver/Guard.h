//===- Guard.h - Never worse than stock -------------------------*- C++ -*-===//
//
// Compares trial compiles with stock's, after allocation, and keeps the
// fastest. A plan that does not fit is tried again with a tighter register
// budget. One that the verifier rejects is never chosen.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_GUARD_H
#define COEXEC_PLUGIN_DRIVER_GUARD_H

#include "coexec/Plugin/Driver/Trial.h"

namespace coexec {

struct Rejection {
  Plan Rejected;
  std::string Reason;
};

inline namespace guard {
struct Verdict {
  Plan Chosen;
  std::optional<Outcome> Stock; ///< Both are empty without trials.
  std::optional<Outcome> Ours;
  std::vector<Rejection> Rejections;
  /// The least gain over the best plan that keeps the author's hints about
  /// speed, if the chosen one overrules them of its own accord.
  std::optional<double> GainOverHints;
  /// The same for a plan that ignores sched_barrier too, and so was not chosen.
  std::optional<double> GainWithoutBarriers;
  std::string Restriction; ///< Why some plans were not open to us.
};
} // namespace guard

class Guard {
public:
  /// \p Result must hold the best plan so far, and \p Stock be its baseline.
  Guard(const Subject &Function, Outcome Stock, Verdict &Result);

  // Each returns whether it found a better plan.

  bool tryBeforeAllocation(Overruled Hints);
  bool tryAfterAllocationOnly(Stage Start, Overruled Hints);
  /// The order of the subject's strategy, with no search of ours.
  bool tryStockStrategy();

  /// Whether a search had all the freedom that it could use, and found loops no
  /// faster than stock's. Plans with less freedom will not either.
  bool foundNothingToGain() const { return NothingToGain; }

  /// Tries a plan that ignores more hints than the best so far, and chooses it
  /// only for a large gain. Returns that gain.
  std::optional<double> tryOverruling(Overruled Hints);

private:
  int marginStep() const;
  void tighten(Plan Next);
  std::optional<Outcome> judge(Plan &Tried);
  /// Whether any plan that fits and verifies beats \p Best, however slow it is.
  bool setsNoStandard(const Outcome &Best) const;
  std::string findLossUnderOtherLaunch(const Outcome &Measured,
                                       const Plan &Tried);

  const Subject &Function;
  Outcome Stock;
  Verdict &Result;
  Resources Allowed;
  int Limit; ///< Vector registers at the occupancy that is allowed.
  /// The best outcome with the hints that tryOverruling() ignores.
  std::optional<Outcome> Hinted;
  std::map<Residency, Outcome> RetimedStock;
  /// Where the last plan lost that won under the likeliest launch.
  std::optional<Residency> LosingWaves;
  unsigned Improvements = 0;
  bool NothingToGain = false;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_GUARD_H
