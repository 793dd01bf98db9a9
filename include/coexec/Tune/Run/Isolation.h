//===- Isolation.h - Finds the kernels that a fault is due to ---*- C++ -*-===//
//
// A source's kernels are compiled and judged together, so one kernel's crash
// leaves none of them with a result. They are then tried again in smaller
// groups: without those that the message names, or else in two halves.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RUN_ISOLATION_H
#define COEXEC_TUNE_RUN_ISOLATION_H

#include "coexec/Tune/Compile/Toolchain.h"
#include "coexec/Tune/Store/Records.h"

namespace coexec::tune {

/// What has come of giving a candidate to some kernels.
struct GroupResults {
  std::vector<Result> Results; ///< One for each.
  /// Set if it has cost them all their results, and may be due to only some.
  std::string Fault = {};
};

/// Returns a result for each of \p Wanted. \p Symbols are all the source's
/// kernels. \p Try may be given no kernel, to see if a fault is due to any.
std::vector<Result>
isolateFaults(const ChosenKernels &Wanted, llvm::ArrayRef<std::string> Symbols,
              llvm::function_ref<GroupResults(const ChosenKernels &)> Try);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_ISOLATION_H
