//===- OrderSearch.cpp - The stages of a search ---------------------------===//

#include "coexec/Schedule/Search/OrderSearch.h"
#include "coexec/Support/Assert.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {

OrderSearch::OrderSearch(const Region &R, const SearchOptions &Options)
    : Constants(*Options.Constants), Budget(Options.Budget),
      OnlyOrdering(Options.OnlyOrdering), Trace(Options.Trace), G(R), Live(R),
      Scores(G, Live, Constants), Scheduler(G, Live, Constants),
      Improver(G, Scores, Scheduler, Options.Seed, Constants),
      Incoming(G.incomingOrder()) {}

uint64_t OrderSearch::stepsLeft() const {
  const uint64_t Allowed = Budget.steps(G.size());
  return Allowed - std::min(Allowed, Improver.steps());
}

int OrderSearch::excessRegisters(const Order &Nodes) const {
  return Live.peak(Nodes).excessOver(G.region().Budget);
}

void OrderSearch::addIncomingOrder() {
  if (OnlyOrdering.empty())
    addOrder(Incoming, IncomingOrderName);
}

void OrderSearch::addOrder(const Order &Nodes, StringRef Name) {
  COEXEC_ASSERT(G.isLegal(Nodes), "a starting order breaks a dependence");
  Starts.push_back({Nodes, Scores.score(Nodes), Name});
}

void OrderSearch::addOrderings() {
  SmallVector<Order> Seeds;
  Order LowestPressure = Incoming;
  for (const Ordering &O : allOrderings()) {
    Seeds.push_back(buildSeedOrder(O.Seed, G, Live, Constants));
    if (excessRegisters(Seeds.back()) < excessRegisters(LowestPressure))
      LowestPressure = Seeds.back();
  }
  for (const auto &[O, Seed] : zip_equal(allOrderings(), Seeds)) {
    // However small the budget, the incoming order gets one rival.
    const bool OutOfSteps = Starts.size() > 1 && stepsLeft() == 0;
    if (OnlyOrdering.empty() ? OutOfSteps : O.Name != OnlyOrdering)
      continue;
    // A seed that needs too many registers can still set the priorities.
    const bool Fits = excessRegisters(Seed) <= excessRegisters(LowestPressure);
    addOrdering(O, Seed, Fits ? Seed : LowestPressure);
  }
}

/// Adds the best list schedule of \p Seed, under the ordering's own policy or a
/// few random ones.
void OrderSearch::addOrdering(const Ordering &O, const Order &Seed,
                              const Order &Reference) {
  ListScheduler::Request Req{Reference, Seed, {0, G.size()}, O.Policy};
  addOrder(Scheduler.schedule(Req), O.Name);
  ListPolicy BestPolicy = O.Policy;
  for (unsigned Tried = 1; Tried < Budget.policies() && stepsLeft() != 0;
       ++Tried) {
    Req.Policy = Improver.randomPolicy();
    Order Nodes = Scheduler.schedule(Req);
    if (const double Score = Scores.score(Nodes); Score < Starts.back().Score) {
      Starts.back() = {std::move(Nodes), Score, O.Name};
      BestPolicy = Req.Policy;
    }
  }
  if (Trace) {
    // A scheduler of its own, so that tracing spends none of the budget.
    Req.Policy = BestPolicy;
    raw_string_ostream Picks(PickTraces[O.Name]);
    ListScheduler(G, Live, Constants).schedule(Req, &Picks);
  }
}

void OrderSearch::keepBest(size_t Count) {
  // Ties are broken in full, so that the result does not depend on the sort.
  sort(Starts, [](const ScoredOrder &A, const ScoredOrder &B) {
    return std::tie(A.Score, A.Ordering, A.Nodes) <
           std::tie(B.Score, B.Ordering, B.Nodes);
  });
  Starts.resize(std::min(Count, Starts.size()));
}

ScoredOrder &OrderSearch::chooseStart() {
  COEXEC_ASSERT(!Starts.empty(), "there is no order to start from");
  if (Trace)
    for (const ScoredOrder &Start : Starts)
      *Trace << formatv("  {0} scores {1:F1}\n", Start.Ordering, Start.Score);
  keepBest(Budget.finalists());
  if (Starts.size() > 1) {
    // The finalists share half of what is left, and the winner gets the rest.
    const uint64_t Each = stepsLeft() / (2 * Starts.size());
    for (ScoredOrder &Finalist : Starts)
      Improver.improve(Finalist, Each);
    keepBest(1);
  }
  return Starts.front();
}

void OrderSearch::traceResult(const ScoredOrder &Best) {
  if (Trace)
    *Trace << formatv("  {0} wins; queues are available+pending\n{1}"
                      "  search improves it to {2:F1}\n",
                      Best.Ordering, PickTraces[Best.Ordering], Best.Score);
}

ScoredOrder OrderSearch::improve() {
  ScoredOrder &Best = chooseStart();
  Improver.improve(Best, stepsLeft());
  traceResult(Best);
  return Best;
}

ScoredOrder OrderSearch::finish() {
  if (!G.region().IsLoop)
    return improve();
  ScoredOrder &Best = chooseStart();
  const auto Times = [Left = static_cast<double>(stepsLeft())](double Factor) {
    return static_cast<uint64_t>(Factor * Left);
  };
  Improver.improve(Best, Times(1),
                   {Times(Constants.Patience), Times(Constants.Overrun)});
  traceResult(Best);
  return Best;
}

Decision OrderSearch::decide(const ScoredOrder &Best) {
  Decision D;
  D.Nodes = Incoming;
  D.Ordering = IncomingOrderName;
  D.CyclesBefore = D.CyclesAfter = Scores.cycles(Incoming, G.gpu());
  D.PeakBefore = D.PeakAfter = Live.peak(Incoming);
  if (Best.Nodes == Incoming)
    return D;
  const double Cycles = Scores.cycles(Best.Nodes, G.gpu());
  // An order may be slower if it relieves enough register pressure.
  if (Cycles < D.CyclesBefore * (1 - Constants.MinimumGain) *
                   Scores.spillFactor(Incoming) /
                   Scores.spillFactor(Best.Nodes)) {
    D.Nodes = Best.Nodes;
    D.Ordering = Best.Ordering;
    D.CyclesAfter = Cycles;
    D.PeakAfter = Live.peak(Best.Nodes);
  }
  return D;
}

} // namespace coexec
