//===- Heuristics.h - The constants that were tuned -------------*- C++ -*-===//
//
// They steer the guard, the transformations and the search. None follows from
// the hardware, and none affects correctness. -coexec-heuristics overrides them
// for one function, and `tools/dev bench --price` shows what each is worth.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_HEURISTICS_H
#define COEXEC_SCHEDULE_HEURISTICS_H

#include "llvm/ADT/StringRef.h"

namespace coexec {

struct Heuristics {
#define HEURISTIC(Type, Name, Default, Least, Most, Probe) Type Name = Default;
#include "coexec/Schedule/Heuristics.def"

  /// Takes a list such as "retries=1,seed=7". If it cannot, it returns what the
  /// text must be.
  std::string set(llvm::StringRef List);
};

inline constexpr Heuristics DefaultHeuristics;

} // namespace coexec

#endif // COEXEC_SCHEDULE_HEURISTICS_H
