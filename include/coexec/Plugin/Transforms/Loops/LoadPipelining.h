//===- LoadPipelining.h - Software-pipelines global loads -------*- C++ -*-===//
//
// A load can be at most one trip ahead of its use, since the next load needs
// its registers. In a short loop that is less than the latency of memory. So
// the loads get a second set of registers, and the loop is unrolled twice,
// to use the sets in turn:
//
//   loop: a = load [i]                entry:  a = load [0]; if last, to drain
//         use a            gives      loop:   b = load [i + 1]
//                                             use a; if last, a = b, to drain
//                                             a = load [i + 2]
//                                             use b; unless last, to loop
//                                     drain:  use a
//
// The addresses and the loop's condition go ahead with the loads. So a load
// only runs if its trip would have, and nothing is speculated.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_LOOPS_LOADPIPELINING_H
#define COEXEC_PLUGIN_TRANSFORMS_LOOPS_LOADPIPELINING_H

#include "coexec/Plugin/Transforms/Transform.h"

namespace coexec {

/// What the second set takes; empty if the loads of the simple loop \p Loop
/// cannot be pipelined. Neither depends on the loop's order.
std::optional<Pressure> registersForPipeline(llvm::MachineBasicBlock &Loop,
                                             const Site &At);

/// Fails the trial compile if the loads have to stay.
void pipelineLoads(llvm::MachineBasicBlock &Loop, const Site &At);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_LOOPS_LOADPIPELINING_H
