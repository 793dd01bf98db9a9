//===- Decision.h - The result of a search ----------------------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_SEARCH_DECISION_H
#define COEXEC_SCHEDULE_SEARCH_DECISION_H

#include "coexec/Schedule/Pipeline/Variables.h"

namespace coexec {

/// What stands for an ordering's name where the incoming order was the start.
constexpr llvm::StringRef IncomingOrderName = "incoming";

struct Decision {
  Order Nodes;
  llvm::StringRef Ordering; ///< The name of the ordering that it came from.
  /// Modelled, and per iteration for a loop.
  double CyclesBefore = 0;
  double CyclesAfter = 0;
  Pressure PeakBefore;
  Pressure PeakAfter;
  /// With Nodes, a ModuloSchedule. Empty if there is only one stage.
  Leads Lead;
  std::vector<Renaming> Renamings;
  bool LoadsAhead = false; ///< Whether the stages are more than a rotation.

  bool hasStages() const { return !Lead.empty(); }
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_DECISION_H
