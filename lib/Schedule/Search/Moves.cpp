//===- Moves.cpp - Legal changes to an order ------------------------------===//

#include "coexec/Schedule/Search/Moves.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

/// Moves \p Chosen to the end of \p Nodes, and with them, transitively, the
/// neighbours that \p Dragged returns. It is a stable partition.
template <typename RangeT, typename Neighbours>
bool dragToEnd(const DependenceGraph &G, const RangeT &Nodes,
               ArrayRef<NodeId> Chosen, Neighbours Dragged) {
  BitVector Moving(G.size());
  for (const NodeId N : Chosen)
    Moving.set(N);
  SmallVector<NodeId, 64> Moved;
  bool Changed = false;
  auto Out = Nodes.begin();
  for (const NodeId N : Nodes) {
    if (!Moving[N]) {
      Changed |= !Moved.empty();
      *Out++ = N;
      continue;
    }
    Moved.push_back(N);
    for (const NodeId Other : (G.*Dragged)(N))
      Moving.set(Other);
  }
  copy(Moved, Out);
  return Changed;
}

} // namespace

bool hoist(const DependenceGraph &G, MutableArrayRef<NodeId> Range,
           ArrayRef<NodeId> Chosen) {
  return dragToEnd(G, reverse(Range), Chosen, &DependenceGraph::predecessors);
}

bool sink(const DependenceGraph &G, MutableArrayRef<NodeId> Range,
          ArrayRef<NodeId> Chosen) {
  return dragToEnd(G, Range, Chosen, &DependenceGraph::successors);
}

} // namespace coexec
