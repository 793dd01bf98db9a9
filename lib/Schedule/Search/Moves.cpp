//===- Moves.cpp - Legal changes to an order ------------------------------===//

#include "coexec/Schedule/Search/Moves.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

/// \p Window runs against the direction of the move.
template <typename Range, typename Neighbours>
bool dragToEnd(const DependenceGraph &G, const Range &Window,
               ArrayRef<NodeId> Chosen, Neighbours Dragged) {
  BitVector Moving(G.size());
  for (const NodeId N : Chosen)
    Moving.set(N);
  SmallVector<NodeId, 64> Moved;
  bool Passed = false;
  auto Out = Window.begin();
  for (const NodeId N : Window) {
    if (!Moving[N]) {
      Passed |= !Moved.empty();
      *Out++ = N;
      continue;
    }
    Moved.push_back(N);
    for (const NodeId Other : (G.*Dragged)(N))
      Moving.set(Other);
  }
  copy(Moved, Out);
  return Passed;
}

} // namespace

bool hoist(const DependenceGraph &G, MutableArrayRef<NodeId> Window,
           ArrayRef<NodeId> Chosen) {
  return dragToEnd(G, reverse(Window), Chosen, &DependenceGraph::predecessors);
}

bool sink(const DependenceGraph &G, MutableArrayRef<NodeId> Window,
          ArrayRef<NodeId> Chosen) {
  return dragToEnd(G, Window, Chosen, &DependenceGraph::successors);
}

} // namespace coexec
