//===- SidePipeline.h - Compiles one function on the side -------*- C++ -*-===//
//
// LLVM cannot undo register allocation, so a plan is tried in a second pipeline
// that emits nothing. We ask the target for its usual passes, and keep those
// from the plan's start on:
//
//   start               first pass kept           runs on
//   before allocation   instruction selection     the same IR function
//   after allocation    the one after postmisched a copy of the machine
//   function
//
// The first works because machine passes do not modify the IR.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_HOST_SIDEPIPELINE_H
#define COEXEC_PLUGIN_HOST_SIDEPIPELINE_H

#include "coexec/Plugin/Host/Passes.h"

namespace coexec {

/// \p MF must be at \p Start. Returns false if a pass reports an error.
bool runSidePipeline(llvm::MachineFunction &MF, Stage Start,
                     const std::shared_ptr<Session> &Trial);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_SIDEPIPELINE_H
