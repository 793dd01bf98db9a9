//===- Orderings.h - The ways to order an ML loop that compete --*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_ORDERINGS_H
#define COEXEC_SCHEDULE_ORDERINGS_H

#include "coexec/Schedule/ListScheduler.h"
#include "coexec/Schedule/Outlines.h"

namespace coexec {

struct Ordering {
  llvm::StringRef Name;
  Outline Shape;
  Policy Rules;
};

llvm::ArrayRef<Ordering> allOrderings();

} // namespace coexec

#endif // COEXEC_SCHEDULE_ORDERINGS_H
