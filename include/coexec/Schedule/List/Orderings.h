//===- Orderings.h - The named scheduling strategies ------------*- C++ -*-===//
//
// An ordering is a recipe for an order: a seed, and a policy under which the
// list scheduler interleaves it. No one recipe suits every loop, so the search
// tries them all. Users see the names in remarks and choose one with
// coexec-ordering.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_LIST_ORDERINGS_H
#define COEXEC_SCHEDULE_LIST_ORDERINGS_H

#include "coexec/Schedule/List/ListScheduler.h"
#include "coexec/Schedule/List/SeedOrders.h"

namespace coexec {

struct Ordering {
  llvm::StringRef Name;
  SeedKind Seed;
  ListPolicy Policy;
};

llvm::ArrayRef<Ordering> allOrderings();

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_ORDERINGS_H
