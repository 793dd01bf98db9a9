//===- Parallel.h - A parallel loop that stops at an error ------*- C++ -*-===//

#ifndef COEXEC_TUNE_RUN_PARALLEL_H
#define COEXEC_TUNE_RUN_PARALLEL_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace coexec::tune {

/// Calls \p Task for each item below \p Items, and returns the first error. No
/// item starts after an error.
///
/// Unlike llvm::parallelFor, it tells \p Task its lane, which is below \p
/// Lanes. A lane stays on one thread, so it can own a GPU's worker process.
llvm::Error forEachInParallel(
    size_t Items, size_t Lanes,
    llvm::function_ref<llvm::Error(size_t Lane, size_t Item)> Task);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_PARALLEL_H
