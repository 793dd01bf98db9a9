//===- Plan.cpp - How one function is to be scheduled ---------------------===//

#include "coexec/Plugin/Driver/Plan.h"

using namespace llvm;

namespace coexec {

bool Plan::uses(const Transform *T) const {
  return T->Is.Droppable &&
         (is_contained(Applied, T) ||
          any_of(concat<const RegionPlan>(Regions[0], Regions[1]),
                 [&](const RegionPlan &R) { return R.ProposedBy == T; }));
}

// Allocation replaces instructions and blocks, and so forgets where a change to
// a region had the next iteration begin.
bool Plan::knowsIterations(Stage When, bool IsInLoop) const {
  return !HasMixedIterations &&
         (When == Stage::BeforeAllocation ||
          none_of(Regions.front(), [&](const RegionPlan &R) {
            return R.Edit && (IsInLoop ? R.Edit->mixesIterations()
                                       : R.Edit->peelsIterations());
          }));
}

} // namespace coexec
