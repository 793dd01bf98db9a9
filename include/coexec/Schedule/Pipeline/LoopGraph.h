//===- LoopGraph.h - Dependences with distances -----------------*- C++ -*-===//
//
// An edge's distance is the iterations between its ends. Leads are legal if no
// node would run a trip before something that it depends on:
//
//   lead(From) + Distance >= lead(To)
//
// Where the two sides are equal, both run in one trip of the kernel, and the
// edge binds its order. This is retiming (Leiserson and Saxe, 1991).
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PIPELINE_LOOPGRAPH_H
#define COEXEC_SCHEDULE_PIPELINE_LOOPGRAPH_H

#include "coexec/Schedule/Pipeline/Variables.h"
#include "coexec/Schedule/Problem/Adjacency.h"
#include "llvm/ADT/BitVector.h"

namespace coexec {

struct Precedence {
  enum Reason : uint8_t {
    Result,    ///< The node reads what From writes.
    Status,    ///< The same, in a local register.
    Overwrite, ///< It overwrites what From writes.
    Reuse,     ///< It overwrites what From reads.
    Effect,    ///< Memory, a fence or a hint.
    SameStage, ///< From needs the node's lead, but may come after it.
  };
  NodeId From = 0;
  int8_t Distance = 0;
  Reason Is = Result;
};

class LoopGraph {
public:
  /// Both must outlive the graph.
  LoopGraph(const Region &Loop, const LoopShape &Shape);

  const Region &Loop;
  const LoopShape &Shape;
  const std::vector<Variable> Variables;

  NodeId size() const { return Loop.Code.size(); }
  const Operation &op(NodeId N) const { return Loop.Code[N].Op; }
  llvm::ArrayRef<Precedence> predecessors(NodeId N) const {
    return Predecessors[N];
  }

  /// The least legal leads that are no less than \p Wanted, and that have each
  /// load of \p Prefetched issue a trip before its result is read. Empty if
  /// they take too many stages.
  std::optional<Leads> settle(Leads Wanted,
                              const llvm::BitVector &Prefetched = {}) const;

  /// Whether the order of \p Schedule suits its leads.
  bool isLegal(const ModuloSchedule &Schedule) const;

private:
  Adjacency<Precedence> Predecessors;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_PIPELINE_LOOPGRAPH_H
