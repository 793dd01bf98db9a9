//===- PlanList.h - Which plans are tried, and when -------------*- C++ -*-===//
//
// The list retreats by steps, from both stages to post-RA only. Plans that keep
// the author's hints go first, since the others have to beat them clearly.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_PLANLIST_H
#define COEXEC_PLUGIN_DRIVER_PLANLIST_H

#include "coexec/Plugin/Driver/Guard.h"

namespace coexec {

/// What a function leaves open to its plans.
struct Latitude {
  Stage Start = Stage::BeforeAllocation;
  bool MayOrderBeforeAllocation = true; ///< While it keeps its hints.
  bool MayOrderAfterAllocation = true;
  bool HasCostlyHints = false; ///< Overruling them would open other plans.
  std::vector<const Transform *> Transforms = {};
  /// Those of them without which not even LLVM may reorder it.
  std::vector<const Transform *> Needed = {};
};

std::vector<ListedPlan> listPlans(const Latitude &Open, const Settings &Asked);

/// The part of such a list that searches before allocation, from the order of
/// one of LLVM's strategies.
std::vector<ListedPlan> listSearches(const Latitude &Open,
                                     const Settings &Asked, Overruled Hints,
                                     llvm::StringRef Strategy = "");

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_PLANLIST_H
