//===- Fit.cpp - The constants that best explain a trace ------------------===//

#include "coexec/Analyze/Trace/Fit.h"
#include "coexec/Analyze/Trace/Comparison.h"
#include "coexec/Model/ModelFile.h"
#include "llvm/Support/MathExtras.h"
#include <cmath>
#include <set>

using namespace llvm;

namespace coexec {
namespace {

/// A constant that depends on a kernel's data or on the rest of the GPU.
struct Freedom {
  StringRef Name;
  Kind Times; ///< Without such instructions, it cannot matter.
  /// Bounds on its value, as factors of the table's. Bank conflicts can slow
  /// the LDS, but nothing makes it much faster.
  double Least;
  double Most;
};

constexpr Freedom Freedoms[] = {
    {"memory_latency", Kind::Memory, 0.125, 16},
    {"memory_bandwidth", Kind::Memory, 0.03, 4},
    {"scratch_latency", Kind::Memory, 0.25, 16},
    {"lds_latency", Kind::Lds, 0.5, 8},
    {"lds_read_rate", Kind::Lds, 0.06, 2},
    {"lds_write_rate", Kind::Lds, 0.06, 2},
    {"barrier_latency", Kind::Barrier, 0.5, 32},
    {"scalar_load_latency", Kind::ScalarLoad, 0.25, 16}};

/// The ladder of factors, each tried in both directions.
constexpr double Factors[] = {1.01, 1.02, 1.04, 1.08, 1.15, 1.25, 1.4,
                              1.65, 2,    2.5,  3.2,  4,    6,    8};
/// One misplaced clock of stall shows at two instructions.
constexpr double StallWeight = 0.5;
/// To double a constant, the error must fall by this share of a loop's time.
/// Further doublings cost more, so that where latency or bandwidth would
/// explain a trace alike, both move a little.
constexpr double PriceOfDoubling = 0.01;

constexpr unsigned MaxRounds = 24;
constexpr size_t MaxLoops = 8;
/// Loops with a smaller share of the time are left out.
constexpr double LeastShare = 0.02;
/// The search ends once this many steps, times their waves, were timed.
constexpr uint64_t MaxWork = 20'000'000;

double timeIn(const LoopReport &Loop) {
  return Loop.Measured->Iterations * Loop.Measured->MostWaveClocks;
}

std::vector<const LoopReport *> chooseLoops(ArrayRef<KernelReport> Reports) {
  std::multimap<double, const LoopReport *, std::greater<>> ByTime;
  double Total = 0;
  for (const KernelReport &Report : Reports) {
    for (const LoopReport &Loop : Report.Loops) {
      if (!Loop.Measured)
        continue;
      ByTime.emplace(timeIn(Loop), &Loop);
      Total += timeIn(Loop);
    }
  }
  std::vector<const LoopReport *> Chosen;
  for (const auto &[Time, Loop] : ByTime)
    if (Chosen.empty() ||
        (Chosen.size() < MaxLoops && Time >= LeastShare * Total))
      Chosen.push_back(Loop);
  return Chosen;
}

/// log2 of \p Ratio, which is at least 1, with straight lines between the
/// powers of two. Unlike std::log2, it gives the same bits with every C
/// library.
double doublings(double Ratio) {
  int Exponent = 0;
  const double Fraction = std::frexp(Ratio, &Exponent);
  return Exponent + 2 * Fraction - 2;
}

class Search {
public:
  Search(const Gpu &Start, ArrayRef<const LoopReport *> Loops)
      : Start(Start), Loops(Loops) {
    for (const LoopReport *Loop : Loops)
      for (const Step &S : Loop->Steps)
        Present.insert(S.Op.isBarrier() ? Kind::Barrier : S.Op.Is);
  }

  FitError errorUnder(const Gpu &G) {
    FitError Sum;
    double Time = 0;
    for (const LoopReport *Loop : Loops) {
      LoopReport Timed = retime(*Loop, G);
      restateStalls(Timed);
      Work += Timed.Steps.size() * Timed.Waves.waves();
      Time += timeIn(Timed);
      Sum.Stalls += timeIn(Timed) * stallError(Timed);
      if (Timed.Measured->IsSamePath)
        Sum.Clocks += timeIn(Timed) * std::abs(clockError(Timed));
    }
    return {Sum.Clocks / Time, Sum.Stalls / Time};
  }

  Gpu run() {
    Best = Start;
    BestCost = costOf(Start);
    for (unsigned Round = 0; Round < MaxRounds; ++Round) {
      const Gpu From = Best;
      const double CostBefore = BestCost;
      for (const Freedom &F : Freedoms)
        tryMoves(From, F);
      if (BestCost == CostBefore)
        tryExchanges(From);
      if (BestCost == CostBefore)
        break;
    }
    return Best;
  }

private:
  double costOf(const Gpu &G) {
    const FitError Off = errorUnder(G);
    double Cost = Off.Clocks + StallWeight * Off.Stalls;
    for (const Freedom &F : Freedoms) {
      const ModelConstant &C = modelConstant(F.Name);
      const auto [Low, High] = std::minmax({C.of(G), C.of(Start)});
      const double Far = doublings((High + 1.0) / (Low + 1.0));
      Cost += PriceOfDoubling * Far * (Far + 1) / 2;
    }
    return Cost;
  }

  void tryMoves(const Gpu &From, const Freedom &F) {
    if (!Present.contains(F.Times))
      return;
    const ModelConstant &C = modelConstant(F.Name);
    const int Now = C.of(From), Table = C.of(*findGpu(Start.Name));
    std::set<int> Values = {Now - 1, Now + 1, C.of(Start)};
    for (const double Factor : Factors)
      for (const double Value : {Now * Factor, Now / Factor})
        Values.insert(static_cast<int>(std::lround(Value)));
    for (const int Value : Values) {
      if (Work > MaxWork)
        return;
      if (Value == Now || Value < std::max<double>(C.Least, F.Least * Table) ||
          Value > std::min<double>(C.Most, F.Most * Table))
        continue;
      Gpu Moved = From;
      C.set(Moved, Value);
      if (const double Cost = costOf(Moved); Cost < BestCost) {
        Best = Moved;
        BestCost = Cost;
      }
    }
  }

  /// An early move may have given one constant the time that is another's. No
  /// single move undoes that, so each goes back, wholly or in part, while
  /// another moves.
  void tryExchanges(const Gpu &From) {
    for (const Freedom &Undone : Freedoms) {
      const ModelConstant &C = modelConstant(Undone.Name);
      const int Moved = C.of(From) - C.of(Start);
      for (const int Back : std::set{Moved, Moved / 2, Moved / 4}) {
        Gpu Without = From;
        C.set(Without, C.of(From) - Back);
        for (const Freedom &F : Freedoms)
          if (Back != 0 && &F != &Undone)
            tryMoves(Without, F);
      }
    }
  }

  const Gpu &Start;
  ArrayRef<const LoopReport *> Loops;
  std::set<Kind> Present;
  Gpu Best;
  double BestCost = 0;
  uint64_t Work = 0;
};

/// A trace shows one condition of memory, which becomes the typical one. But
/// the scheduler scores under the other two, so they move in proportion. Only
/// HBM's latency and bandwidth, which are facts of the GPU, stay unless the
/// trace had worse.
void carryToOtherConditions(const Gpu &Start, Gpu &Fitted) {
  const auto Scale = [&](StringRef Condition, StringRef Name) {
    const ModelConstant &Typical = modelConstant(Name),
                        &Other = modelConstant((Condition + Name).str());
    Other.set(Fitted, std::clamp<int>(
                          divideNearest(Other.of(Start) * Typical.of(Fitted),
                                        Typical.of(Start)),
                          Other.Least, Other.Most));
  };
  for (const StringRef Name :
       {"memory_latency", "memory_bandwidth", "scratch_latency"})
    Scale("cached_", Name);
  Scale("hbm_", "scratch_latency");
  Fitted.HbmMemory.Latency =
      std::max(Start.HbmMemory.Latency, Fitted.Memory.Latency);
  Fitted.HbmMemory.Bandwidth =
      std::min(Start.HbmMemory.Bandwidth, Fitted.Memory.Bandwidth);
}

} // namespace

bool isFitted(StringRef Constant) {
  if (!Constant.consume_front("cached_"))
    Constant.consume_front("hbm_");
  return is_contained(map_range(Freedoms, std::mem_fn(&Freedom::Name)),
                      Constant);
}

Expected<ModelFit> fitModel(ArrayRef<KernelReport> Reports) {
  const std::vector<const LoopReport *> Loops = chooseLoops(Reports);
  if (Loops.empty())
    return createStringError("no loop ran in it, so there is nothing to fit");
  const Gpu &Start = Loops.front()->Owner->Model;
  Search S(Start, Loops);
  ModelFit Fit{Start, S.run(), {}, {}, {}};
  carryToOtherConditions(Start, Fit.Fitted);
  Fit.Before = S.errorUnder(Start);
  Fit.After = S.errorUnder(Fit.Fitted);
  for (const LoopReport *Loop : Loops)
    Fit.Loops.push_back({Loop, retime(*Loop, Fit.Fitted).cycles()});
  return Fit;
}

} // namespace coexec
