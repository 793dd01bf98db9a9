//===- PipelineSearch.cpp - The best order, in the best stages ------------===//

#include "coexec/Schedule/Search/PipelineSearch.h"
#include "coexec/Schedule/Pipeline/Kernel.h"
#include "coexec/Schedule/Pipeline/Stagings.h"
#include "coexec/Schedule/Search/OrderSearch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// One way to stage the loop, and the best order of its kernel so far.
struct Candidate {
  ModuloSchedule Start;
  Region Kernel;
  ScoredOrder Found = {};
  bool LoadsAhead = false;
  std::optional<Alternation> Alternates = {};

  /// \p Nodes is an order of the kernel.
  ModuloSchedule scheduleOf(ArrayRef<NodeId> Nodes) const {
    ModuloSchedule Result = Start;
    for (const auto [Own, N] : zip_equal(Result.Nodes, Nodes))
      Own = Start.Nodes[N];
    return Result;
  }
  ModuloSchedule best() const { return scheduleOf(Found.Nodes); }
};

class PipelineSearch {
public:
  PipelineSearch(const Region &Loop, const LoopShape &Shape,
                 const SearchOptions &Options)
      : G(Loop, Shape), Options(Options), Constants(*Options.Constants),
        Trace(Options.Trace) {}

  Decision run() {
    Candidate Plain{{Order(G.size()), Leads(G.size())}, G.Loop};
    std::iota(Plain.Start.Nodes.begin(), Plain.Start.Nodes.end(), 0);
    searchBriefly(Plain, IncomingOrderName);
    Options.Trace = nullptr;

    Candidate Best = Plain;
    if (G.Shape.MayLoadAhead)
      tryEach(findPrefetches(G, Plain.best()), Plain, "with its loads ahead",
              Best);
    Best.LoadsAhead = Best.Start.stages() > 1;
    if (G.Shape.MayRotate && Best.LoadsAhead) {
      const Candidate Ahead = Best;
      tryEach(findCuts(G, Ahead.best(), Constants.Cuts), Ahead,
              "with its loads ahead and rotated", Best);
    }
    if (G.Shape.MayRotate)
      tryEach(findCuts(G, Plain.best(), Constants.Cuts), Plain, "rotated",
              Best);
    if (G.Shape.MayAlternate && Best.Start.stages() < G.Shape.MaxStages &&
        mayWaitForLoads(Best))
      tryAlternating(Best);
    return finish(Best);
  }

private:
  SearchOptions partOfBudget(double Fraction) {
    SearchOptions Part = Options;
    Part.Budget = Part.Budget.part(Fraction);
    Spent += Fraction;
    return Part;
  }

  /// \p Origin names the ordering that the kernel's incoming order came from.
  void searchBriefly(Candidate &C, StringRef Origin) {
    OrderSearch Search(C.Kernel, partOfBudget(Constants.ShortSearch));
    if (C.Alternates)
      Search.addOrder(C.Found.Nodes, Origin);
    else
      Search.addIncomingOrder();
    Search.addOrderings();
    C.Found = Search.improve();
    if (C.Found.Ordering == IncomingOrderName)
      C.Found.Ordering = Origin;
  }

  void report(StringRef What, const Candidate &New, const Candidate &From) {
    if (Trace)
      *Trace << formatv(
          "  {0}, in {1} stages, it costs {2:F1} against {3:F1}\n", What,
          New.Start.stages() + (New.Alternates ? 1 : 0), New.Found.Score,
          From.Found.Score);
  }

  void tryEach(std::vector<ModuloSchedule> Schedules, const Candidate &From,
               StringRef What, Candidate &Best) {
    for (ModuloSchedule &Schedule : Schedules) {
      Region Kernel = kernelOf(G, Schedule);
      Candidate New{
          std::move(Schedule), std::move(Kernel), {}, From.LoadsAhead};
      searchBriefly(New, From.Found.Ordering);
      report(What, New, From);
      if (New.Found.Score < From.Found.Score * Constants.RotationThreshold &&
          New.Found.Score < Best.Found.Score)
        Best = std::move(New);
    }
  }

  /// Whether a wave's trip is so short that a slow load may outlast it.
  bool mayWaitForLoads(const Candidate &C) const {
    const Gpu Slow =
        forScoring(*G.Loop.Target, MemoryCondition::Hbm, Constants);
    return C.Found.Score * G.Loop.Waves.waves() <
           Constants.SlowestLoad * Slow.Memory.Latency;
  }

  void tryAlternating(Candidate &Best) {
    Candidate New = Best;
    New.Alternates = findAlternation(G);
    if (!New.Alternates)
      return;
    New.LoadsAhead = true;
    New.Kernel = kernelOf(G, New.Start, New.Alternates->Early);
    New.Kernel.Budget -= New.Alternates->Registers;
    searchBriefly(New, Best.Found.Ordering);
    report("with two sets of registers", New, Best);
    if (New.Found.Score < Best.Found.Score * Constants.PipelineThreshold &&
        !Liveness(New.Kernel).peak(New.Found.Nodes).exceeds(New.Kernel.Budget))
      Best = std::move(New);
  }

  Decision finish(const Candidate &Best) {
    OrderSearch Search(
        Best.Kernel, partOfBudget(std::max(Constants.LeastFinish, 1 - Spent)));
    Search.addIncomingOrder();
    Search.addOrder(Best.Found.Nodes, Best.Found.Ordering);
    Decision D = Search.decide(Search.finish());
    if (Best.Start.stages() == 1 && !Best.Alternates)
      return D;

    ModuloSchedule Schedule = Best.scheduleOf(D.Nodes);
    const Alternation Alternates = Best.Alternates.value_or(Alternation());
    for (const NodeId N : Alternates.Early.set_bits())
      ++Schedule.Lead[N];
    D.Renamings = findRenamings(G.Variables, Schedule, Alternates.Variables);
    D.Nodes = std::move(Schedule.Nodes);
    D.Lead = std::move(Schedule.Lead);
    D.LoadsAhead = Best.LoadsAhead;
    D.PeakAfter += G.Loop.Budget - Best.Kernel.Budget;
    if (D.Ordering == IncomingOrderName)
      D.Ordering = Best.Found.Ordering;

    const DependenceGraph Plain(G.Loop);
    const Liveness Live(G.Loop);
    D.CyclesBefore =
        Scorer(Plain, Live).cycles(Plain.incomingOrder(), Plain.gpu());
    D.PeakBefore = Live.peak(Plain.incomingOrder());
    return D;
  }

  const LoopGraph G;
  SearchOptions Options;
  const Heuristics &Constants;
  raw_ostream *Trace;
  double Spent = 0; ///< As a fraction of the budget.
};

} // namespace

Decision findSchedule(const Region &Loop, const LoopShape &Shape,
                      const SearchOptions &Options) {
  return PipelineSearch(Loop, Shape, Options).run();
}

} // namespace coexec
