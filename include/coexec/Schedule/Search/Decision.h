//===- Decision.h - The result of a search ----------------------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_SEARCH_DECISION_H
#define COEXEC_SCHEDULE_SEARCH_DECISION_H

#include "coexec/Schedule/Problem/Cuts.h"

namespace coexec {

/// What stands for an ordering's name where the incoming order was the start.
constexpr llvm::StringRef IncomingOrderName = "incoming";

struct Decision {
  /// The new order. If the loop is rotated, these are positions in
  /// Rotation.Nodes rather than nodes of the original region.
  Order Nodes;
  llvm::StringRef Ordering; ///< The name of the ordering that it came from.
  /// Modelled, and per iteration for a loop.
  double CyclesBefore = 0;
  double CyclesAfter = 0;
  Pressure PeakBefore;
  Pressure PeakAfter;
  Cut Rotation;            ///< Empty unless the loop is to be rotated.
  bool LoadsAhead = false; ///< As in Region.

  bool rotates() const { return !Rotation.Nodes.empty(); }
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_DECISION_H
