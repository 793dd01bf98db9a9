//===- Search.h - A region in, an order out ---------------------*- C++ -*-===//
//
// The scheduler's entry point. The orderings and the incoming order compete
// under the timing model, and annealing improves the winner. OrderSearch.h has
// the stages, and PipelineSearch.h the entry point for a loop that may be
// software-pipelined.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_SEARCH_SEARCH_H
#define COEXEC_SCHEDULE_SEARCH_SEARCH_H

#include "coexec/Schedule/Search/Decision.h"
#include "coexec/Schedule/Search/SearchBudget.h"
#include "llvm/Support/raw_ostream.h"

namespace coexec {

/// Callers leave larger regions alone, to bound compile time and memory.
constexpr unsigned MaxRegionSize = 50000;

struct SearchOptions {
  SearchBudget Budget;
  const Heuristics *Constants = &DefaultHeuristics;
  unsigned Seed = 0; ///< Chooses the random moves.
  bool MayPipeline = true;
  /// The name of the one ordering to start from, or empty for all.
  llvm::StringRef OnlyOrdering = "";
  /// Receives the scores, and the list scheduler's picks for the winner.
  llvm::raw_ostream *Trace = nullptr;
};

/// Returns the incoming order unless another is clearly better.
Decision findOrder(const Region &R, const SearchOptions &Options);

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_SEARCH_H
