//===- RotationSearch.cpp - The best order, rotated or not ----------------===//

#include "coexec/Schedule/Search/RotationSearch.h"
#include "coexec/Schedule/Search/OrderSearch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// \p Loop rotated at \p At, or unchanged for an empty cut.
Region problemAt(const Region &Loop, const Cut &At, Constrainer Constrain) {
  if (At.Nodes.empty())
    return Loop;
  Region Problem = rotated(Loop, At);
  Constrain(Problem, At);
  return Problem;
}

SearchOptions untraced(SearchOptions Options) {
  Options.Trace = nullptr;
  return Options;
}

SearchOptions partOf(SearchOptions Options, double Fraction) {
  Options.Budget = Options.Budget.part(Fraction);
  return Options;
}

ScoredOrder searchBriefly(const Region &R, const SearchOptions &Options) {
  OrderSearch Search(R, partOf(Options, Options.Constants->ShortSearch));
  Search.addIncomingOrder();
  Search.addOrderings();
  return Search.improve();
}

Region withPipeline(Region Loop, const LoopShape &Shape) {
  Loop.LoadsAhead = true;
  Loop.Budget -= Shape.ForPipeline.value_or(Pressure());
  return Loop;
}

bool fits(const Region &R, const Order &Nodes) {
  return !Liveness(R).peak(Nodes).exceeds(R.Budget);
}

/// Whether a wave's trip is so short that a slow load may outlast it.
bool mayWaitForLoads(const Region &Loop, double Score,
                     const Heuristics &Constants) {
  const Gpu Slow = forScoring(*Loop.Target, MemoryCondition::Hbm, Constants);
  return Score * Loop.Waves.waves() <
         Constants.SlowestLoad * Slow.Memory.Latency;
}

/// \p Best is an order for the loop \p Ahead with its loads in their own trip.
/// Empty unless the result is better and fits the registers.
std::optional<ScoredOrder> tryPipeline(const Region &Ahead,
                                       const ScoredOrder &Best,
                                       const SearchOptions &Options) {
  OrderSearch Search(Ahead, partOf(Options, Options.Constants->ShortSearch));
  Search.addOrder(Best.Nodes, Best.Ordering);
  Search.addOrderings();
  ScoredOrder Found = Search.improve();
  if (Found.Score >= Best.Score * Options.Constants->PipelineThreshold ||
      !fits(Ahead, Found.Nodes))
    return std::nullopt;
  return Found;
}

/// Continues from \p Start, which has already beaten the orderings.
Decision resumeSearch(const Region &R, const ScoredOrder &Start,
                      const SearchOptions &Options) {
  OrderSearch Search(R, Options);
  Search.addIncomingOrder();
  Search.addOrder(Start.Nodes, Start.Ordering);
  return Search.decide(Search.finish());
}

/// Records in \p D how \p Problem, which it solves, differs from \p Loop.
void noteShape(Decision &D, const Region &Loop, const Region &Problem, Cut At) {
  D.Rotation = std::move(At);
  D.LoadsAhead = Problem.LoadsAhead;
  D.PeakAfter += Loop.Budget - Problem.Budget;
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
  const ScoredOrder Plain = searchBriefly(Loop, Options);
  const std::vector<Cut> Cuts =
      findCuts(Loop, Shape, Plain.Nodes, *Options.Constants);
  ScoredOrder Best = Plain;
  Cut BestCut;
  double ToBeat = Plain.Score * Options.Constants->RotationThreshold;
  for (const Cut &At : Cuts) {
    ScoredOrder Found =
        searchBriefly(problemAt(Loop, At, Constrain), untraced(Options));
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

  Region Problem = problemAt(Loop, BestCut, Constrain);
  double Spent =
      Options.Constants->ShortSearch * static_cast<double>(Cuts.size() + 1);
  if (Shape.ForPipeline &&
      mayWaitForLoads(Loop, Best.Score, *Options.Constants)) {
    Region Ahead = withPipeline(Problem, Shape);
    if (auto Found = tryPipeline(Ahead, Best, untraced(Options))) {
      if (Options.Trace)
        *Options.Trace << formatv(
            "  with its loads software-pipelined, it costs "
            "{0:F1} against {1:F1}\n",
            Found->Score, Best.Score);
      Problem = std::move(Ahead);
      Best = std::move(*Found);
    }
    Spent += Options.Constants->ShortSearch;
  }
  Decision Result =
      resumeSearch(Problem, Best, partOf(untraced(Options), 1 - Spent));
  noteShape(Result, Loop, Problem, std::move(BestCut));
  if (Result.rotates() || Result.LoadsAhead) {
    compareWithPlainLoop(Result, Loop);
    if (Result.Ordering == IncomingOrderName)
      Result.Ordering = Best.Ordering;
  }
  return Result;
}

} // namespace coexec
