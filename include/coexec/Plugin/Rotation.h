//===- Rotation.h - Rotates a loop of one block -----------------*- C++ -*-===//
//
//   loop:  head; tail; branch        becomes    entry: head; branch
//                                               loop:  tail; head; branch
//                                               exit:  tail
//
// Every wave runs the same heads and tails in the same sequence as before,
// whatever the trip count.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_ROTATION_H
#define COEXEC_PLUGIN_ROTATION_H

#include "coexec/Check/Reordering.h"
#include "coexec/Plugin/RegionBuilder.h"
#include "coexec/Schedule/Problem/Cuts.h"

namespace coexec {

/// Empty unless \p Where is a loop that can be rotated.
std::optional<LoopShape> shapeOf(const MachineRegion &Where,
                                 InstructionSet &Isa);

/// \p Head and \p Tail hold all of \p Loop but its branches. Keeps \p Facts
/// right. Returns what the checker finds wrong with the result.
std::optional<Violation> rotate(llvm::MachineBasicBlock &Loop,
                                llvm::ArrayRef<llvm::MachineInstr *> Head,
                                llvm::ArrayRef<llvm::MachineInstr *> Tail,
                                const Analyses &Facts);

} // namespace coexec

#endif // COEXEC_PLUGIN_ROTATION_H
