//===- RotationSearch.cpp - The best order, rotated or not ----------------===//

#include "coexec/Schedule/Search/RotationSearch.h"
#include "coexec/Schedule/Search/OrderSearch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// The part of the budget for each short search. It is empirical: enough to
/// rank the problems, while the winner keeps 40% or more.
constexpr double ShortSearch = 0.1;
/// Rotation doubles the loop's code, so it must score 3% better. The figure is
/// a judgement, since the model does not cover the instruction cache.
constexpr double RotationThreshold = 0.97;

/// \p Loop rotated at \p At, or unchanged for an empty cut.
Region problemAt(const Region &Loop, const Cut &At, Constrainer Constrain) {
  if (At.Nodes.empty())
    return Loop;
  Region Problem = rotated(Loop, At);
  Constrain(Problem, At);
  return Problem;
}

ScoredOrder searchBriefly(const Region &R, const SearchOptions &Options,
                          raw_ostream *Trace) {
  OrderSearch Search(R, Options.Budget.part(ShortSearch), Options.OnlyOrdering,
                     Trace);
  Search.addIncomingOrder();
  Search.addOrderings();
  return Search.improve();
}

/// Continues from \p Start, which has already beaten the orderings.
Decision resumeSearch(const Region &R, const ScoredOrder &Start,
                      const SearchBudget &Budget, StringRef OnlyOrdering) {
  OrderSearch Search(R, Budget, OnlyOrdering);
  Search.addIncomingOrder();
  Search.addOrder(Start.Nodes, Start.Ordering);
  return Search.decide(Search.improve());
}

Decision searchEarlierRotation(const Region &Loop, Constrainer Constrain,
                               const SearchOptions &Options) {
  const Decision &Earlier = *Options.Earlier;
  Decision Found =
      findOrder(problemAt(Loop, Earlier.Rotation, Constrain), Options);
  Found.Rotation = Earlier.Rotation;
  Found.CyclesBefore = Earlier.CyclesBefore;
  Found.PeakBefore = Earlier.PeakBefore;
  return Found;
}

/// Sets \p D's CyclesBefore and PeakBefore to those of the unrotated \p Loop.
void compareWithPlainLoop(Decision &D, const Region &Loop) {
  const DependenceGraph G(Loop);
  const Liveness Live(Loop);
  D.CyclesBefore = Scorer(G, Live).cycles(G.incomingOrder(), G.gpu());
  D.PeakBefore = Live.peak(G.incomingOrder());
}

} // namespace

Decision findOrderOrRotation(const Region &Loop, const LoopShape &Shape,
                             Constrainer Constrain,
                             const SearchOptions &Options) {
  if (Options.Earlier)
    return searchEarlierRotation(Loop, Constrain, Options);

  const ScoredOrder Plain = searchBriefly(Loop, Options, Options.Trace);
  const std::vector<Cut> Cuts =
      findCuts(Loop, Shape, Plain.Nodes, Options.Budget.cuts());
  ScoredOrder Best = Plain;
  Cut BestCut;
  double ToBeat = Plain.Score * RotationThreshold;
  for (const Cut &At : Cuts) {
    ScoredOrder Found =
        searchBriefly(problemAt(Loop, At, Constrain), Options, nullptr);
    // A rotation's incoming order was cut from the plain loop's best.
    if (Found.Ordering == IncomingOrderName)
      Found.Ordering = Plain.Ordering;
    if (Options.Trace)
      *Options.Trace << formatv(
          "  rotated by {0}, it costs {1:F1} against {2:F1}\n",
          At.Nodes.size() - At.HeadBegin, Found.Score, Plain.Score);
    if (Found.Score < ToBeat) {
      ToBeat = Found.Score;
      Best = std::move(Found);
      BestCut = At;
    }
  }

  const double Spent = ShortSearch * static_cast<double>(Cuts.size() + 1);
  Decision Result =
      resumeSearch(problemAt(Loop, BestCut, Constrain), Best,
                   Options.Budget.part(1 - Spent), Options.OnlyOrdering);
  Result.Rotation = std::move(BestCut);
  if (Result.rotates()) {
    compareWithPlainLoop(Result, Loop);
    if (Result.Ordering == IncomingOrderName)
      Result.Ordering = Best.Ordering;
  }
  return Result;
}

} // namespace coexec
