//===- Annealer.h - Improves an order by random moves -----------*- C++ -*-===//
//
// Simulated annealing over legal orders. Each round proposes one of four moves:
//
//   - shift one instruction up or down;
//   - shift several of one kind, such as a run of LDS reads;
//   - list-schedule a random range again, with random weights;
//   - shift several, and then list-schedule the range around them.
//
// The last two let each phase of a loop find the policy that suits it. A
// proposal is kept if it scores no worse than the current order plus a random
// tolerance, which shrinks to zero as the budget runs out. From a score of
// 1000, 1000.5 is accepted half of the time at first, and never in the second
// half.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_SEARCH_ANNEALER_H
#define COEXEC_SCHEDULE_SEARCH_ANNEALER_H

#include "coexec/Schedule/List/ListScheduler.h"
#include "coexec/Schedule/Search/Scorer.h"
#include <random>

namespace coexec {

struct ScoredOrder {
  Order Nodes;
  double Score = 0;
  llvm::StringRef Ordering; ///< The name of the ordering that it came from.
};

class Annealer {
public:
  Annealer(const DependenceGraph &G, Scorer &Scores, ListScheduler &Scheduler,
           unsigned Seed, const Heuristics &Constants = DefaultHeuristics)
      : Constants(Constants), G(G), Scores(Scores), Scheduler(Scheduler),
        Random(std::mt19937::default_seed + Seed + 100 * Constants.Seed) {}

  /// All the work so far, including that of the scorer and the list scheduler.
  uint64_t steps() const {
    return Scores.steps() + Scheduler.steps() + ProposalSteps;
  }

  ListPolicy randomPolicy();

  /// Replaces \p Best with any better order found. Stops after \p Budget more
  /// steps, or at the lower bound.
  void improve(ScoredOrder &Best, uint64_t Budget) {
    improve(Best, Budget, {Budget, Budget});
  }

  /// In steps.
  struct Persistence {
    uint64_t Patience; ///< Without a gain worth having.
    uint64_t Limit;    ///< In all.
  };
  /// The same, but \p Budget only says for how long worse orders are accepted.
  void improve(ScoredOrder &Best, uint64_t Budget, Persistence Goes);

private:
  // The standard's distributions differ between libraries; its engines do not.
  unsigned randomBelow(unsigned N) { return Random() % N; }
  unsigned randomSize(unsigned Max);
  int randomOf(std::initializer_list<int> Values);

  std::optional<Span> shift(Order &Nodes, unsigned Count, unsigned Distance);
  bool propose(const Order &Current, Order &Next);

  const Heuristics &Constants;
  const DependenceGraph &G;
  Scorer &Scores;
  ListScheduler &Scheduler;
  std::mt19937 Random;
  uint64_t ProposalSteps = 0;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_ANNEALER_H
