//===- Cuts.h - Where a loop can be rotated ---------------------*- C++ -*-===//
//
// No order moves work across the back edge, so the barrier and the first reads
// of an iteration have no matrix work to hide under. A cut splits the body into
// a head and a tail. The rotated loop runs one iteration's tail with the next
// one's head, and an order may interleave the two:
//
//   loop: read A[i]     head          entry: read A[0]
//         mfma A[i]     tail          loop:  mfma A[i]
//                                            read A[i + 1]    under the mfma
//                                     exit:  mfma A[last]
//
// The head must hold everything that it depends on, and the branch's condition.
// Then a head only runs if its iteration would have, and nothing is speculated.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PROBLEM_CUTS_H
#define COEXEC_SCHEDULE_PROBLEM_CUTS_H

#include "coexec/Schedule/Heuristics.h"
#include "coexec/Schedule/Problem/Region.h"

namespace coexec {

struct Cut {
  /// The loop's nodes in their rotated order: tail, head, branches.
  Order Nodes;
  NodeId HeadBegin = 0; ///< The position in Nodes at which the head starts.

  bool operator==(const Cut &) const = default;
};

/// What rotating a single-block loop needs to know beyond its Region.
struct LoopShape {
  NodeId FirstBranch = 0;
  /// Registers that must not be live across blocks, such as SCC.
  std::vector<RegisterRange> Local;
  /// The further registers with which its global loads can issue a trip
  /// earlier; empty if they cannot.
  std::optional<Pressure> ForPipeline = {};
  bool MayRotate = true;
};

/// Up to five cuts of \p Nodes, an order of \p Loop, the most promising first.
/// Each leaves some matrix work in the tail.
std::vector<Cut> findCuts(const Region &Loop, const LoopShape &Shape,
                          llvm::ArrayRef<NodeId> Nodes,
                          const Heuristics &Constants = DefaultHeuristics);

/// The code and the live registers of the rotated loop. The caller, who knows
/// what may alias, adds the constraints.
Region rotated(const Region &Loop, const Cut &At);

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_CUTS_H
