//===- Scorer.h - How good an order is --------------------------*- C++ -*-===//
//
// The search minimises a score: the modelled cycles of an order's predicted
// final code, times a penalty for the registers by which it exceeds the budget.
// Four registers over, an order of 500 cycles scores 500 * (1 + 4 * 0.03).
//
// The score is made to be quick and cautious. It simulates few iterations, with
// slower LDS and barriers than the tables give, and takes the geometric mean of
// two kinds of memory: the quickest and the slowest to answer. So a load is
// issued as early as registers allow, and no order wins at one latency alone.
// What users are told comes from cycles().
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_SEARCH_SCORER_H
#define COEXEC_SCHEDULE_SEARCH_SCORER_H

#include "coexec/Model/Simulation/Simulator.h"
#include "coexec/Schedule/Heuristics.h"
#include "coexec/Schedule/Problem/CodePredictor.h"
#include "coexec/Schedule/Problem/Liveness.h"

namespace coexec {

/// \p Timing under \p Condition, made to show how two orders of a loop differ.
Gpu forScoring(const Gpu &Timing, MemoryCondition Condition,
               const Heuristics &Constants);

class Scorer {
public:
  Scorer(const DependenceGraph &G, const Liveness &Live,
         const Heuristics &Constants = DefaultHeuristics);

  /// Lower is better. Once the score is known to be above \p Cutoff, this may
  /// stop early and return any value that is.
  double score(llvm::ArrayRef<NodeId> Nodes, double Cutoff = 1e30);

  /// Modelled cycles in steady state, with all waves.
  double cycles(llvm::ArrayRef<NodeId> Nodes, const Gpu &Timing);

  /// The penalty for register pressure; 1 for an order within the budget.
  double spillFactor(llvm::ArrayRef<NodeId> Nodes) const;

  /// The cycles that the busiest resource needs, which no order can beat.
  double lowerBound() const { return LowerBound; }

  /// The work done so far, in the steps that a search budget counts.
  uint64_t steps() const { return Steps; }

private:
  double simulate(const Gpu &Timing, const StepList &Final,
                  const SimulationSetup &Setup);
  double scoreLoop(const StepList &Final, double Factor, double Cutoff);

  const Heuristics &Constants;
  const DependenceGraph &G;
  const Liveness &Live;
  CodePredictor Predictor;
  Gpu QuickMemory;
  Gpu SlowMemory;
  bool UsesMemory = false;
  double SlowBound = 0; ///< The lower bound under SlowMemory.
  double LowerBound = 0;
  uint64_t Steps = 0;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_SCORER_H
