//===- Orderings.h - The ways to order an ML loop that compete --*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_LIST_ORDERINGS_H
#define COEXEC_SCHEDULE_LIST_ORDERINGS_H

#include "coexec/Schedule/List/ListScheduler.h"
#include "coexec/Schedule/List/SeedOrders.h"

namespace coexec {

struct Ordering {
  llvm::StringRef Name;
  SeedKind Shape;
  ListPolicy Rules;
};

llvm::ArrayRef<Ordering> allOrderings();

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_ORDERINGS_H
