//===- Assessor.cpp - Judges trial compiles for the guard -----------------===//

#include "coexec/Plugin/Driver/Assessor.h"
#include "coexec/Judge/Match.h"
#include "coexec/Schedule/Search/Scorer.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

bool spillsInMatrixLoop(const Contestant &Ours) {
  return any_of(Ours.timing().loops(), [](const TimedLoop &L) {
    return L.MatrixCycles != 0 && !L.Of->IsNest &&
           any_of(L.Steps, [](const Step &S) { return S.Op.has(Scratch); });
  });
}

/// The search's own score of a path. It tells apart plans that tie at a limit
/// of bandwidth.
double searchScore(const Contestant &Ours, const HotPath &Path,
                   const Heuristics &Constants) {
  const SimulationSetup Setup =
      KernelTiming::setupFor(Path, Ours.resources().Waves);
  const auto Under = [&](MemoryCondition C) {
    return simulateLoop(forScoring(Ours.code().Model, C, Constants), Path.Steps,
                        Setup);
  };
  return std::sqrt(Under(MemoryCondition::Cached) *
                   Under(MemoryCondition::Hbm)) /
         Path.Iterations;
}

/// The whole kernel's cycles for stock's work, over all memory conditions.
double scoreOf(const Contestant &Ours, const Contestant &Stock,
               const Settings &Asked) {
  const KernelTiming &Timing = Ours.timing();
  const unsigned Likeliest = Stock.trips().Likeliest;
  const std::optional<Match> M = Match::of(Ours, Stock, Likeliest);
  const TripCounts Trips = M ? M->OurTrips : Timing.trips(Likeliest);
  const double Searched = Timing.sum(Trips, [&](const HotPath &Path) {
    return searchScore(Ours, Path, Asked.Constants);
  });
  return Timing.range(Trips, Ours.resources().Waves).geometricMean() +
         Asked.Constants.SearchScoreWeight * Searched;
}

/// How many times faster \p Ours is, under the memory condition in which it
/// gains least. HBM is left out if its bandwidth lets no order gain \p Wanted.
double leastGain(const Contestant &Ours, const Contestant &Other,
                 double Wanted) {
  const std::optional<Match> M =
      Match::of(Ours, Other, Other.trips().Likeliest);
  if (!M)
    return 0;
  const ByCondition Before =
      M->Theirs.range(M->TheirTrips, Other.resources().Waves);
  const ByCondition After = M->Ours.range(M->OurTrips, Ours.resources().Waves);
  const Gpu Streaming = under(Other.code().Model, MemoryCondition::Hbm);
  const double HbmBound =
      M->Theirs.sum(M->TheirTrips, [&](const HotPath &Path) {
        // No order of the loops hides the latency of a kernel's first loads.
        if (!Path.Of)
          return M->Theirs.cycles(
              Path, {Other.resources().Waves, MemoryCondition::Hbm});
        return transferCycles(Streaming, Path.Steps) / Path.Iterations;
      });
  double Least = std::numeric_limits<double>::max();
  for (const MemoryCondition C : MemoryConditions)
    if (C != MemoryCondition::Hbm || Before[C] >= Wanted * HbmBound)
      Least = std::min(Least, Before[C] / After[C]);
  return Least;
}

} // namespace

std::optional<Assessment> Assessor::assess(const Subject &Ordered,
                                           Plan &Tried) {
  if (Stock) {
    Tried.Stock = Allowed;
    Tried.StockCode = Stock->Synchronisation;
    Tried.StockPlaces = Stock->Places;
  }
  if (Tried.reordersBeforeAllocation()) {
    Unscheduled = Unscheduled ? Unscheduled : recordSource(Function.MF);
    Tried.Unscheduled = Unscheduled;
  }
  const std::optional<Outcome> Ours = runTrial(Ordered, Tried);
  if (!Ours)
    return std::nullopt;
  if (!Stock) {
    Stock = Ours;
    Allowed = allowance(Stock->Used, Function.Isa.gpu(), Function.Asked);
  }
  const Contestant &Code = *Ours->Code;
  Assessment Result;
  Result.Fault = Ours->Fault;
  Result.Prove = [Owed = Ours->Owed, &Aliases = Function.Aliases] {
    return Owed.check(Aliases);
  };
  Result.Excess = findExcess(Ours->Used, *Allowed);
  Result.AllowedRegisters = static_cast<int>(Allowed->RegisterLimit);
  Result.SpilledRegisters = static_cast<int>(Ours->Used.ScratchBytes / 4);
  Result.SpillsInMatrixLoop = spillsInMatrixLoop(Code);
  // No speed would save such a plan, so it is not timed.
  if (&Code != Stock->Code.get() && !Result.isAcceptable() &&
      Stock->Fault.empty())
    return Result;

  const Verdict Judged = compareSpeed(Code, *Stock->Code);
  Result.Objection = Judged.Objection;
  Result.LosingWaves = Judged.LosingWaves;
  Result.Score = scoreOf(Code, *Stock->Code, Function.Asked);
  Result.Judged =
      std::make_shared<JudgedTrial>(JudgedTrial{Ours->Code, Judged});
  Result.LeastGainOver = [Own = Ours->Code,
                          Wanted = Function.Asked.Constants.GainToOverrule](
                             const Assessment &Other) {
    return leastGain(*Own, *Other.Judged->Code, Wanted);
  };
  return Result;
}

} // namespace coexec
