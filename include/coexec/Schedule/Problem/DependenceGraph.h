//===- DependenceGraph.h - Legality and delays ------------------*- C++ -*-===//
//
// Edges say which orders are legal, and delays say what an order costs. They
// are kept apart so that a wrong latency can cost speed but never correctness.
//
//   0: v[0:3] = ds_read v8          edge 0 -> 1, with a delay: an LDS wait
//   1: a[0:3] = mfma v[0:3], ...    edge 0 -> 2, which only protects v8
//   2: v8 = add v8, 16              no edge 1 -> 2, so they may swap
//
// Edges always point forward in the incoming order. A dependence across a
// loop's back edge holds under any order, so it gives a delay but no edge.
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
  uint8_t WaitStates = 0;         ///< That a hazard needs between the two.
  Counter Awaits = Counter::None; ///< LLVM will insert a wait on this counter.
  bool Pipelined = false; ///< It reads a vector result that has a latency.
  bool Carried = false;   ///< From ran in the previous iteration.
  /// It awaits a vector instruction only to reuse a register that that reads.
  bool OnlyOverwritesSource = false;
  /// From is a load that ran one trip earlier than the order says.
  bool IsEarly = false;

  /// Whether it lasts until From's result is ready or its transfer complete.
  bool awaitsCompletion() const {
    return Pipelined || Awaits < Counter::Address;
  }
};

class DependenceGraph {
public:
  /// \p R must outlive the graph.
  explicit DependenceGraph(const Region &R);

  const Region &region() const { return R; }
  const Gpu &gpu() const { return *R.Target; }
  NodeId size() const { return Ops.size(); }
  const Operation &op(NodeId N) const { return Ops[N]; }

  llvm::ArrayRef<NodeId> predecessors(NodeId N) const {
    return Predecessors[N];
  }
  llvm::ArrayRef<NodeId> successors(NodeId N) const { return Successors[N]; }
  llvm::ArrayRef<Delay> delays(NodeId N) const { return Delays[N]; }

  Order incomingOrder() const;
  /// Whether \p Nodes has every node once, each after its predecessors.
  bool isLegal(llvm::ArrayRef<NodeId> Nodes) const;

private:
  const Region &R;
  std::vector<Operation> Ops;
  Adjacency<NodeId> Predecessors;
  Adjacency<NodeId> Successors;
  Adjacency<Delay> Delays;
};

/// The position of each node in \p Nodes.
std::vector<uint32_t> positionsIn(llvm::ArrayRef<NodeId> Nodes);

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_DEPENDENCEGRAPH_H
