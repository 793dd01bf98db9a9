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
// The first works because machine passes do not modify the IR, but for the
// merging of stack slots, which AllocaUses undoes.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_HOST_SIDEPIPELINE_H
#define COEXEC_PLUGIN_HOST_SIDEPIPELINE_H

#include "coexec/Plugin/Host/Passes.h"

namespace coexec {

/// Stack colouring points the uses of an alloca at another that shares its
/// slot. A second compile would find nothing left to merge, and differ from the
/// first.
class AllocaUses {
public:
  AllocaUses() = default;
  /// Call before that pass.
  explicit AllocaUses(llvm::Function &F);

  /// The next compile of the function merges them again.
  void restore() const;

private:
  std::vector<std::pair<llvm::Use *, llvm::Value *>> Uses;
};

/// \p MF must be at \p Start. Returns false if a pass reports an error.
bool runSidePipeline(llvm::MachineFunction &MF, Stage Start,
                     const std::shared_ptr<Session> &Trial);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_SIDEPIPELINE_H
