//===- GuardSplitting.h - Parts a guarded load from its use -----*- C++ -*-===//
//
// A folded branch moves as a whole, so one that uses its own load waits for it
// wherever it stands. With a guard for each half, the load can go far ahead:
//
//   if (ok) {                       if (ok)
//     x = load row        gives       x = load row
//     store x to LDS                if (ok)
//   }                                 store x to LDS
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_BRANCHES_GUARDSPLITTING_H
#define COEXEC_PLUGIN_TRANSFORMS_BRANCHES_GUARDSPLITTING_H

#include "coexec/Plugin/Transforms/Branches/Folding.h"

namespace coexec {

/// Splits each block that EXEC guards, before each use of a global load in it.
/// Returns whether there was any, and \p LIS is then stale.
bool splitAfterLoads(llvm::ArrayRef<Conditional> Conditionals,
                     const llvm::LiveIntervals &LIS);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_BRANCHES_GUARDSPLITTING_H
