//===- RotationSearch.h - The best order, rotated or not --------*- C++ -*-===//
//
// Each rotation of a loop is a scheduling problem of its own, and a full search
// of all would take too long. So each gets a short search, and the most
// promising gets the rest of the budget:
//
//   problem         budget   score
//   plain loop      9%       32
//   first cut       9%       23      the best, and at least 3% under 32
//   second cut      9%       24
//   pipelined       9%       21      the first cut, if its trip is short
//   pipelined       64%              resumed from its best order
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_SEARCH_ROTATIONSEARCH_H
#define COEXEC_SCHEDULE_SEARCH_ROTATIONSEARCH_H

#include "coexec/Schedule/Search/Search.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace coexec {

/// Adds the constraints to a loop that was rotated at a cut.
using Constrainer = llvm::function_ref<void(Region &, const Cut &)>;

/// Like findOrder(), but may rotate \p Loop and software-pipeline its loads.
Decision findOrderOrRotation(const Region &Loop, const LoopShape &Shape,
                             Constrainer Constrain,
                             const SearchOptions &Options);

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_ROTATIONSEARCH_H
