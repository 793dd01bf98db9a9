//===- Deadlines.h - How late each node can issue ---------------*- C++ -*-===//
//
// The list scheduler's priority is a node's deadline: the last cycle at which
// it can issue without lengthening the region, counted back from the end. This
// is the usual critical-path height, negated, except that work which queues for
// a unit counts as a path too. With 4-cycle MFMAs and 17 cycles of LDS latency:
//
//   A = ds_read     -25     17 before its MFMA
//   B = ds_read     -21
//   mfma A           -8     4 before the next, though they are independent
//   mfma B           -4
//
// So reads become urgent in the order in which the matrix unit will need them.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_LIST_DEADLINES_H
#define COEXEC_SCHEDULE_LIST_DEADLINES_H

#include "coexec/Model/Simulation/Simd.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"

namespace coexec {

/// The deadline of each node, if every unit takes its work in the order of
/// \p Nodes and the units overlap freely.
std::vector<Cycle> findDeadlines(const DependenceGraph &G, const Gpu &Timing,
                                 llvm::ArrayRef<NodeId> Nodes);

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_DEADLINES_H
