//===- Cuts.h - Where a loop can be rotated ---------------------*- C++ -*-===//
//
// No order carries work over the back edge, so the barrier and the first reads
// of an iteration have no matrix work to hide under. A cut splits the body into
// a head and a tail. The rotated loop runs one iteration's tail with the next
// one's head, and an order may mix the two.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PROBLEM_CUTS_H
#define COEXEC_SCHEDULE_PROBLEM_CUTS_H

#include "coexec/Schedule/Problem/Region.h"

namespace coexec {

struct Cut {
  /// The loop's nodes in their rotated order: tail, head, branches.
  Order Nodes;
  NodeId HeadBegin = 0;

  bool operator==(const Cut &) const = default;
};

/// What a loop of one block has besides its Region.
struct LoopShape {
  NodeId FirstBranch = 0;
  /// Registers that cannot carry a value from one block to another.
  std::vector<RegisterRange> Local;
};

/// Up to \p Most cuts of \p Nodes, an order of \p Loop, likeliest first. Each
/// head computes the branch's condition, so that no head runs speculatively.
std::vector<Cut> findCuts(const Region &Loop, const LoopShape &Shape,
                          llvm::ArrayRef<NodeId> Nodes, unsigned Most);

/// The code and the live registers of the rotated loop. The caller, who knows
/// what may alias, adds the constraints.
Region rotated(const Region &Loop, const Cut &At);

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_CUTS_H
