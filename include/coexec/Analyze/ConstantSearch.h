//===- ConstantSearch.h - The constants with the least error ----*- C++ -*-===//
//
// Moving a constant has a price, so one that the measurements say nothing about
// stays where it is.
//
// Each round tries every constant at a fixed ladder of values, and makes the
// one move that gains most. So the result is the same on every machine.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_CONSTANTSEARCH_H
#define COEXEC_ANALYZE_CONSTANTSEARCH_H

#include "coexec/Model/Gpu.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace coexec {

/// A constant of the model file that a search may move.
struct Freedom {
  llvm::StringRef Name;
  /// Bounds on its value, as factors of the table's.
  double Least = 1;
  double Most = 1;

  /// The least and the most that those bounds and the file's format allow.
  std::pair<int, int> rangeOn(const Gpu &G) const;
};

/// \p ErrorUnder gives a model's error as a share of the measured time. The
/// search ends early once \p IsOutOfTime says so.
Gpu searchConstants(const Gpu &Start, llvm::ArrayRef<Freedom> Freedoms,
                    llvm::function_ref<double(const Gpu &)> ErrorUnder,
                    llvm::function_ref<bool()> IsOutOfTime = nullptr);

} // namespace coexec

#endif // COEXEC_ANALYZE_CONSTANTSEARCH_H
