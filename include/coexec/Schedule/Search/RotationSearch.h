//===- RotationSearch.h - The best order, rotated or not --------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_SEARCH_ROTATIONSEARCH_H
#define COEXEC_SCHEDULE_SEARCH_ROTATIONSEARCH_H

#include "coexec/Schedule/Search/Search.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace coexec {

/// Adds the constraints to a loop that was rotated at a cut.
using Constrainer = llvm::function_ref<void(Region &, const Cut &)>;

/// Searches the plain loop and a few rotations of it briefly, and spends the
/// rest of the budget on the most promising.
Decision findOrderOrRotation(const Region &Loop, const LoopShape &Shape,
                             Constrainer Constrain, SearchOptions Options);

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_ROTATIONSEARCH_H
