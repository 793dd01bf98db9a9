//===- Assessor.h - Judges trial compiles for the guard ---------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_DRIVER_ASSESSOR_H
#define COEXEC_PLUGIN_DRIVER_ASSESSOR_H

#include "coexec/Plugin/Driver/Guard.h"
#include "coexec/Plugin/Driver/Trial.h"

namespace coexec {

/// For the same matrix work.
struct Measurements {
  Outcome Ours;
  Outcome Stock;
};

/// The guard's trial function, for one function.
class Assessor {
public:
  explicit Assessor(const Subject &Function) : Function(Function) {}

  /// The first plan must be stock's, with which the others are compared. Empty
  /// if the plan does not compile.
  std::optional<Assessment> assess(const Subject &Ordered, Plan &Tried);

private:
  void findLossUnderOtherLaunch(const Outcome &Measured, const Plan &Tried,
                                Assessment &Result);

  const Subject &Function;
  std::optional<Outcome> Stock;
  std::optional<Resources> Allowed;
  std::map<Residency, Outcome> RetimedStock;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_ASSESSOR_H
