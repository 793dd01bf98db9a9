//===- Assessor.h - Judges trial compiles for the guard ---------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_DRIVER_ASSESSOR_H
#define COEXEC_PLUGIN_DRIVER_ASSESSOR_H

#include "coexec/Judge/Verdict.h"
#include "coexec/Plugin/Driver/Guard.h"
#include "coexec/Plugin/Driver/Trial.h"

namespace coexec {

struct JudgedTrial {
  std::shared_ptr<const Contestant> Code;
  Verdict AgainstStock; ///< Of speed and resources alone.
};

/// The guard's trial function, for one function.
class Assessor {
public:
  explicit Assessor(const Subject &Function) : Function(Function) {}

  /// The first plan must be stock's, with which the others are compared. Empty
  /// if the plan does not compile.
  std::optional<Assessment> assess(const Subject &Ordered, Plan &Tried);

private:
  const Subject &Function;
  Recording Unscheduled;
  std::optional<Outcome> Stock;
  std::optional<Resources> Allowed;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_ASSESSOR_H
