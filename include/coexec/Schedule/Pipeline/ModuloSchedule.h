//===- ModuloSchedule.h - An order, and a stage for each node ---*- C++ -*-===//
//
// No order moves work across a back edge. So each node of a loop gets a *lead*:
// the trips by which it runs ahead of the last stage. The *kernel* is the loop
// that results, in which nodes of different iterations are interleaved:
//
//   loop: row = load table[i]    lead 2    kernel: mfma a                  i
//         a = load keys[row]     lead 1            a = load keys[row]      i +
//         1 mfma a                 lead 0            row = load table[i + 2]
//         branch                 lead 2            branch
//
// The branch has the greatest lead. So an iteration starts only once it is
// known to run, and nothing is speculated.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PIPELINE_MODULOSCHEDULE_H
#define COEXEC_SCHEDULE_PIPELINE_MODULOSCHEDULE_H

#include "coexec/Schedule/Problem/Region.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace coexec {

using Leads = std::vector<int>;

struct ModuloSchedule {
  Order Nodes; ///< The kernel's order, which ends with the branches.
  Leads Lead;  ///< Of each node. The least is 0.

  int stages() const { return Lead.empty() ? 1 : *llvm::max_element(Lead) + 1; }
  int stageOf(NodeId N) const { return Lead.back() - Lead[N]; }
  bool operator==(const ModuloSchedule &) const = default;
};

/// What pipelining a loop of one block needs to know beyond its Region.
struct LoopShape {
  NodeId FirstBranch = 0;
  /// Registers that must not be live across blocks, such as SCC.
  std::vector<RegisterRange> Local = {};
  /// The virtual registers that it writes, each as a whole.
  std::vector<RegisterRange> Variables = {};
  /// Like Region::Constraints, from a node to one of the next iteration.
  std::vector<Edge> Carried = {};
  /// Fences that wait for global memory only where theirs may be the last trip.
  std::vector<NodeId> LastFences = {};

  int MaxStages = 2;
  bool MayRotate = true;
  bool MayLoadAhead = false;
  bool MayAlternate = false; ///< Whether the kernel may be unrolled twice.
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_PIPELINE_MODULOSCHEDULE_H
