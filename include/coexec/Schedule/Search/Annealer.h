//===- Annealer.h - Improves an order step by step --------------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_SEARCH_ANNEALER_H
#define COEXEC_SCHEDULE_SEARCH_ANNEALER_H

#include "coexec/Schedule/List/ListScheduler.h"
#include "coexec/Schedule/Search/Scorer.h"
#include <random>

namespace coexec {

struct ScoredOrder {
  Order Nodes;
  double Estimate = 0;
  llvm::StringRef Ordering; ///< That it descends from.
};

/// Moves instructions of one kind together, and lets the list scheduler refill
/// stretches under varying policies, so that each phase of a loop finds its
/// own.
class Annealer {
public:
  Annealer(const DependenceGraph &G, Scorer &Score, ListScheduler &Lister)
      : G(G), Score(Score), Lister(Lister) {}

  /// Instructions simulated or scheduled so far.
  uint64_t steps() const { return Score.steps() + Lister.steps() + Proposals; }

  ListPolicy randomPolicy();

  /// Stops after \p Budget more steps, or at the resource bound.
  void improve(ScoredOrder &Best, uint64_t Budget);

private:
  // The standard's distributions differ between libraries; its engines do not.
  unsigned below(unsigned N) { return Random() % N; }
  unsigned anyScale(unsigned Most);
  int oneOf(std::initializer_list<int> Values);

  std::optional<Span> shift(Order &Nodes, unsigned Count, unsigned Distance);
  bool propose(const Order &Current, Order &Next);

  const DependenceGraph &G;
  Scorer &Score;
  ListScheduler &Lister;
  std::mt19937 Random;
  uint64_t Proposals = 0;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_ANNEALER_H
