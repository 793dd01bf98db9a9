//===- Deadlines.h - How late each node can issue ---------------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_LIST_DEADLINES_H
#define COEXEC_SCHEDULE_LIST_DEADLINES_H

#include "coexec/Model/Simd.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"

namespace coexec {

/// The last cycle, counted back from the end, at which each node can issue
/// without lengthening the region, if every unit takes its work in the order of
/// \p Nodes and the units overlap freely.
std::vector<Cycle> findDeadlines(const DependenceGraph &G, const Gpu &Timing,
                                 llvm::ArrayRef<NodeId> Nodes);

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_DEADLINES_H
