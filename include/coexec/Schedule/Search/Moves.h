//===- Moves.h - Legal changes to an order ----------------------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_SEARCH_MOVES_H
#define COEXEC_SCHEDULE_SEARCH_MOVES_H

#include "coexec/Schedule/Problem/DependenceGraph.h"

namespace coexec {

/// Moves \p Chosen, which are in \p Window, to its front, with whatever they
/// depend on in it. All else keeps its order. Returns whether anything moved.
bool hoist(const DependenceGraph &G, llvm::MutableArrayRef<NodeId> Window,
           llvm::ArrayRef<NodeId> Chosen);

/// The same toward the back, with whatever depends on them.
bool sink(const DependenceGraph &G, llvm::MutableArrayRef<NodeId> Window,
          llvm::ArrayRef<NodeId> Chosen);

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_MOVES_H
