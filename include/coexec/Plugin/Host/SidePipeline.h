//===- SidePipeline.h - Compiles one function on the side -------*- C++ -*-===//
//
// LLVM cannot undo register allocation, so a plan is tried on a copy of the
// function, in a second pipeline that emits nothing. We ask the target for its
// usual passes, and keep those that the copy has yet to go through. Stock's
// scheduler is slow, so it runs once for all the plans that start from its
// order:
//
//   real function -- stock's scheduler --+-- allocation ... stock's code
//                                        +-- plan 1, allocation ...
//                                        +-- plan 2, allocation ...
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_HOST_SIDEPIPELINE_H
#define COEXEC_PLUGIN_HOST_SIDEPIPELINE_H

#include "coexec/Plugin/Host/Passes.h"

namespace coexec {

/// Runs stock's pre-RA scheduler on a copy of \p Unscheduled, and hands the
/// result to \p Continue. An empty \p Strategy is the function's own.
void withStockOrder(const Snapshot &Unscheduled, llvm::StringRef Strategy,
                    llvm::function_ref<void(const Snapshot &)> Continue);

/// Compiles a copy of \p From, which stock's scheduler of the stage \p Start
/// has just left. Returns false if a pass reports an error.
bool runSidePipeline(const Snapshot &From, Stage Start,
                     const std::shared_ptr<Session> &Trial);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_SIDEPIPELINE_H
