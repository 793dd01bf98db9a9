//===- Kernel.h - A pipelined loop as a scheduling problem ------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_PIPELINE_KERNEL_H
#define COEXEC_SCHEDULE_PIPELINE_KERNEL_H

#include "coexec/Schedule/Pipeline/LoopGraph.h"

namespace coexec {

/// Node N of the result is Schedule.Nodes[N] of the loop, and any legal order
/// of it suits the same leads. The relays' registers come off its budget.
/// The nodes \p Early are to have one more lead than \p Schedule says.
Region kernelOf(const LoopGraph &G, const ModuloSchedule &Schedule,
                const llvm::BitVector &Early = {});

} // namespace coexec

#endif // COEXEC_SCHEDULE_PIPELINE_KERNEL_H
