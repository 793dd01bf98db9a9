//===- Search.h - A region in, an order out ---------------------*- C++ -*-===//
//
// The orderings and the incoming order compete under the model, and a local
// search improves the winner. Budgets count steps, never seconds, so the result
// is the same on every machine.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_SEARCH_SEARCH_H
#define COEXEC_SCHEDULE_SEARCH_SEARCH_H

#include "coexec/Schedule/Problem/Cuts.h"
#include "llvm/Support/raw_ostream.h"

namespace coexec {

enum class Effort : uint8_t { Fast, Default, Max };

/// Regions with more instructions are left alone.
constexpr unsigned MaxRegionSize = 50000;

struct Decision {
  Order Nodes;
  llvm::StringRef Ordering; ///< That the search started from.
  /// Modelled, per iteration for a loop.
  double CyclesBefore = 0;
  double CyclesAfter = 0;
  Pressure PeakBefore;
  Pressure PeakAfter;
  /// The search's estimate, with a charge for registers over the budget.
  double Cost = 0;
  /// If it has nodes, the order is one of the loop rotated there.
  Cut Rotation;

  bool rotates() const { return !Rotation.Nodes.empty(); }
};

struct SearchOptions {
  Effort Level = Effort::Default;
  /// This region's part of its function's budget.
  double Share = 1;
  /// The incoming order is our own, from before allocation.
  bool Refining = false;
  /// A result for the same region, to compete with the orderings.
  const Decision *Earlier = nullptr;
  llvm::StringRef OnlyOrdering;
  llvm::raw_ostream *Trace = nullptr;
  /// This search's part of the region's budget.
  double Portion = 1;
  /// Only Cost is wanted, which spares two long simulations.
  bool IsGlance = false;
  /// Earlier has already beaten the orderings.
  bool Resumes = false;
};

/// Returns the incoming order unless another is clearly better.
Decision findOrder(const Region &R, const SearchOptions &Options);

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_SEARCH_H
