//===- Guard.h - Never worse than stock -------------------------*- C++ -*-===//
//
// Compares trial compiles with stock's, after allocation, and retreats by
// steps: a tighter register budget, then post-RA only, then stock. A plan that
// the verifier rejects is never chosen.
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

struct Verdict {
  Plan Chosen;
  std::optional<Outcome> Stock; ///< Both are empty without trials.
  std::optional<Outcome> Ours;
  std::vector<Rejection> Rejections;
  std::string Restriction; ///< Why some plans were not open to us.
};

/// Tries the plans that start at \p When, where \p MF now is. Returns whether
/// \p Result is final; if not, call again after allocation.
bool choosePlan(Stage When, llvm::MachineFunction &MF, InstructionSet &Isa,
                const Settings &Asked, Verdict &Result);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_GUARD_H
