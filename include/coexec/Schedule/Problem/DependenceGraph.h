//===- DependenceGraph.h - What must precede what, and by how much ===//
//
// Edges decide legality and delays decide timing. They are kept apart so that a
// wrong latency can cost speed but never correctness.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PROBLEM_DEPENDENCEGRAPH_H
#define COEXEC_SCHEDULE_PROBLEM_DEPENDENCEGRAPH_H

#include "coexec/Schedule/Problem/Adjacency.h"
#include "coexec/Schedule/Problem/Region.h"

namespace coexec {

/// Why a node cannot issue straight after an earlier one.
struct Delay {
  NodeId From = 0;
  uint8_t WaitStates = 0;
  Counter Awaits = Counter::None;
  bool Pipelined = false; ///< It reads a vector result that has a latency.
  bool Carried = false;
};

class DependenceGraph {
public:
  explicit DependenceGraph(const Region &R);

  const Region &region() const { return R; }
  const Gpu &gpu() const { return *R.Target; }
  NodeId size() const { return Ops.size(); }
  const Operation &op(NodeId N) const { return Ops[N]; }

  llvm::ArrayRef<NodeId> predecessors(NodeId N) const { return Before[N]; }
  llvm::ArrayRef<NodeId> successors(NodeId N) const { return After[N]; }
  llvm::ArrayRef<Delay> delays(NodeId N) const { return Delays[N]; }

  Order incomingOrder() const;
  bool isLegal(llvm::ArrayRef<NodeId> Nodes) const;

private:
  const Region &R;
  std::vector<Operation> Ops;
  Adjacency<NodeId> Before;
  Adjacency<NodeId> After;
  Adjacency<Delay> Delays;
};

/// The inverse permutation.
std::vector<uint32_t> positionsIn(llvm::ArrayRef<NodeId> Nodes);

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_DEPENDENCEGRAPH_H
