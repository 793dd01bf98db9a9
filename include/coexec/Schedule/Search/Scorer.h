//===- Scorer.h - How good an order is --------------------------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_SEARCH_SCORER_H
#define COEXEC_SCHEDULE_SEARCH_SCORER_H

#include "coexec/Model/Simulator.h"
#include "coexec/Schedule/Problem/CodePredictor.h"
#include "coexec/Schedule/Problem/Liveness.h"

namespace coexec {

class Scorer {
public:
  Scorer(const DependenceGraph &G, const Liveness &Live);

  /// A quick figure to search by: cycles, with a charge for each register over
  /// the budget. May stop early and return anything above \p Cutoff.
  double estimate(llvm::ArrayRef<NodeId> Nodes, double Cutoff = 1e30);

  /// Modelled cycles in steady state, with all waves.
  double cycles(llvm::ArrayRef<NodeId> Nodes, const Gpu &Timing);

  /// The factor by which \p Nodes are charged for registers.
  double spillFactor(llvm::ArrayRef<NodeId> Nodes) const;

  /// No estimate is lower.
  double bound() const { return Bound; }

  /// Instructions simulated so far.
  uint64_t steps() const { return Steps; }

private:
  double simulate(const StepList &Final, const SimulationSetup &Setup);

  const DependenceGraph &G;
  const Liveness &Live;
  CodePredictor Code;
  Gpu Cautious;
  double Bound = 0;
  uint64_t Steps = 0;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_SCORER_H
