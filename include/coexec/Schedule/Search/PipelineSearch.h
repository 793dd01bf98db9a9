//===- PipelineSearch.h - The best order, in the best stages ----*- C++ -*-===//
//
// Each way to stage a loop is a scheduling problem of its own, and a full
// search of all would take too long. So each gets a short search, and the most
// promising gets the rest of the budget:
//
//   problem                 budget   score
//   plain loop              9%       40
//   prefetch                9%       32      at least 3% under 40
//   its first cut           9%       23      the best so far
//   its second cut          9%       24
//   first cut, alternating  9%       21      only if the trip is short
//   the same                55%              resumed from its best order
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_SEARCH_PIPELINESEARCH_H
#define COEXEC_SCHEDULE_SEARCH_PIPELINESEARCH_H

#include "coexec/Schedule/Search/Search.h"

namespace coexec {

/// Like findOrder(), but may give \p Loop several stages.
Decision findSchedule(const Region &Loop, const LoopShape &Shape,
                      const SearchOptions &Options);

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_PIPELINESEARCH_H
