//===- Moves.h - Legal changes to an order ----------------------*- C++ -*-===//
//
// A move drags along whatever it would otherwise cross illegally, so its result
// needs no check. If d depends on b, and c on a:
//
//   a b c d    hoist d    b d a c
//   a b c d    sink a     b d a c
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_SEARCH_MOVES_H
#define COEXEC_SCHEDULE_SEARCH_MOVES_H

#include "coexec/Schedule/Problem/DependenceGraph.h"

namespace coexec {

/// Moves \p Chosen to the front of \p Range, a part of an order that holds
/// them, with whatever they depend on in it. Returns whether the order changed.
bool hoist(const DependenceGraph &G, llvm::MutableArrayRef<NodeId> Range,
           llvm::ArrayRef<NodeId> Chosen);

/// The same toward the back, with whatever depends on them.
bool sink(const DependenceGraph &G, llvm::MutableArrayRef<NodeId> Range,
          llvm::ArrayRef<NodeId> Chosen);

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_MOVES_H
