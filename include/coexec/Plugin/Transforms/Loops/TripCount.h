//===- TripCount.h - How often a loop runs, from its code -------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_LOOPS_TRIPCOUNT_H
#define COEXEC_PLUGIN_TRANSFORMS_LOOPS_TRIPCOUNT_H

#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineLoopInfo.h"

namespace coexec {

/// Runs the scalar instructions of \p Loop, which has one block, on the
/// constants that reach it. Empty if they do not decide its branch, or if it
/// runs more than \p MaxTrips times.
std::optional<unsigned> findTripCount(const llvm::MachineLoop &Loop,
                                      const llvm::LiveIntervals &LIS,
                                      unsigned MaxTrips);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_LOOPS_TRIPCOUNT_H
