//===- Search.cpp - A region in, an order out -----------------------------===//

#include "coexec/Schedule/Search/Search.h"
#include "coexec/Schedule/List/Orderings.h"
#include "coexec/Schedule/Search/Annealer.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

struct Allowance {
  unsigned StepsPerNode;
  unsigned Policies;  ///< Tried for each ordering.
  unsigned Finalists; ///< Searched from, before one is left.
  double MinimumGain; ///< Below which the incoming order stays.
};

Allowance allowanceFor(const Region &R, const SearchOptions &Options) {
  // No trial compile checks a fast result, so it must win by more.
  if (Options.Level == Effort::Fast)
    return {4'000, 1, 1, 2 * modelNoise(R.Waves)};
  if (Options.Level == Effort::Max)
    return {Options.Refining ? 100'000U : 250'000U, 8, 4, 0.002};
  return {Options.Refining ? 7'000U : 20'000U, 3, 1, 0.005};
}

class Search {
public:
  Search(const Region &R, const SearchOptions &Options)
      : R(R), Options(Options), Allowed(allowanceFor(R, Options)), G(R),
        Live(R), Score(G, Live), Lister(G, Live), Improver(G, Score, Lister) {
    // Small regions can afford more steps for each node, and huge ones fewer.
    constexpr double Small = 150;
    constexpr double Huge = 1200;
    const double Size = std::min<double>(G.size(), std::sqrt(Huge * G.size()));
    Budget = static_cast<uint64_t>(std::sqrt(Options.Share) * Options.Portion *
                                   (Size + Small) * Allowed.StepsPerNode);
  }

  Decision run() {
    const Order Incoming = G.incomingOrder();
    if (Options.OnlyOrdering.empty())
      enter(Incoming, "incoming");
    if (const Decision *Earlier = Options.Earlier)
      enter(Earlier->Nodes, Earlier->Ordering);
    if (!Options.Resumes)
      enterOrderings();
    const ScoredOrder Best = improveWinner();

    if (Options.IsGlance)
      return {Best.Nodes, Best.Ordering, 0, 0, {}, {}, Best.Estimate, {}};

    const double Before = Score.cycles(Incoming, G.gpu());
    const auto Choose = [&](const Order &Nodes, StringRef Name, double Cycles) {
      return Decision{Nodes,
                      Name,
                      Before,
                      Cycles,
                      Live.peak(Incoming),
                      Live.peak(Nodes),
                      Best.Estimate,
                      {}};
    };
    if (Best.Nodes != Incoming) {
      const double After = Score.cycles(Best.Nodes, G.gpu());
      const double Needed = (1 - Allowed.MinimumGain) *
                            Score.spillFactor(Incoming) /
                            Score.spillFactor(Best.Nodes);
      const Gpu Stressed = stressed(G.gpu());
      if (After < Before * Needed && (Options.Level != Effort::Fast ||
                                      Score.cycles(Best.Nodes, Stressed) <
                                          Score.cycles(Incoming, Stressed)))
        return Choose(Best.Nodes, Best.Ordering, After);
    }
    return Choose(Incoming, "incoming", Before);
  }

private:
  uint64_t stepsLeft() const {
    return Budget - std::min(Budget, Improver.steps());
  }
  int excess(const Order &Nodes) const {
    return Live.peak(Nodes).excessOver(R.Budget);
  }

  void enter(const Order &Nodes, StringRef Name) {
    Field.push_back({Nodes, Score.estimate(Nodes), Name});
  }

  void enterOrderings() {
    SmallVector<Order> Shapes;
    Order Leanest = G.incomingOrder();
    for (const Ordering &O : allOrderings()) {
      Shapes.push_back(buildSeedOrder(O.Shape, G, Live));
      if (excess(Shapes.back()) < excess(Leanest))
        Leanest = Shapes.back();
    }
    for (const auto &[O, Shape] : zip_equal(allOrderings(), Shapes)) {
      if (Options.OnlyOrdering.empty() ? Field.size() > 1 && stepsLeft() == 0
                                       : O.Name != Options.OnlyOrdering)
        continue;
      // An outline that needs too many registers can still set the priorities.
      ListScheduler::Request Asked{excess(Shape) > excess(Leanest) ? Leanest
                                                                   : Shape,
                                   Shape,
                                   {0, G.size()},
                                   O.Rules};
      enter(Lister.schedule(Asked), O.Name);
      ListPolicy Won = O.Rules;
      for (unsigned Tried = 1; Tried < Allowed.Policies && stepsLeft() != 0;
           ++Tried) {
        Asked.Rules = Improver.randomPolicy();
        Order Nodes = Lister.schedule(Asked);
        if (const double Estimate = Score.estimate(Nodes);
            Estimate < Field.back().Estimate) {
          Field.back() = {std::move(Nodes), Estimate, O.Name};
          Won = Asked.Rules;
        }
      }
      if (Options.Trace) {
        Asked.Rules = Won;
        raw_string_ostream Picks(Traces[O.Name]);
        ListScheduler(G, Live).schedule(Asked, &Picks);
      }
    }
  }

  void keepBest(size_t Count) {
    sort(Field, [](const ScoredOrder &A, const ScoredOrder &B) {
      return std::tie(A.Estimate, A.Ordering, A.Nodes) <
             std::tie(B.Estimate, B.Ordering, B.Nodes);
    });
    Field.resize(std::min(Count, Field.size()));
  }

  ScoredOrder improveWinner() {
    if (Options.Trace)
      for (const ScoredOrder &C : Field)
        *Options.Trace << formatv("  {0} scores {1:F1}\n", C.Ordering,
                                  C.Estimate);
    keepBest(Allowed.Finalists);
    if (Field.size() > 1) {
      const uint64_t Each = stepsLeft() / (2 * Field.size());
      for (ScoredOrder &C : Field)
        Improver.improve(C, Each);
      keepBest(1);
    }
    ScoredOrder &Best = Field.front();
    Improver.improve(Best, stepsLeft());
    if (Options.Trace)
      *Options.Trace << formatv("  {0} wins; queues are available+pending\n{1}"
                                "  search improves it to {2:F1}\n",
                                Best.Ordering, Traces[Best.Ordering],
                                Best.Estimate);
    return Best;
  }

  const Region &R;
  const SearchOptions &Options;
  Allowance Allowed;
  DependenceGraph G;
  Liveness Live;
  Scorer Score;
  ListScheduler Lister;
  Annealer Improver;
  uint64_t Budget = 0;
  std::vector<ScoredOrder> Field;
  StringMap<std::string> Traces;
};

} // namespace

Decision findOrder(const Region &R, const SearchOptions &Options) {
  return Search(R, Options).run();
}

} // namespace coexec
