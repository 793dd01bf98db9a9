//===- Verdict.cpp - Which of two builds of a function ships --------------===//

#include "coexec/Judge/Verdict.h"
#include "coexec/Judge/Match.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// The waves that share a SIMD in each build, under one launch.
struct Occupancies {
  Residency Ours;
  Residency Theirs;
};

/// The cycles of the same work in each build.
struct Race {
  StringRef Subject;
  ByCondition Ours;
  ByCondition Theirs;
  /// A loss of so many cycles is none, whatever its share.
  double Tolerance = 0;

  bool isLoss(double Mine, double Other, const Residency &Waves) const {
    return Mine > Other + Tolerance && isClearlyFaster(Other, Mine, Waves);
  }
  std::string findLoss(const Residency &Waves) const {
    for (const MemoryCondition C : MemoryConditions)
      if (isLoss(Ours[C], Theirs[C], Waves))
        return formatv(
            "under {0} memory {1} takes {2:F0} modelled cycles, against {3:F0}",
            nameOf(C), Subject, Ours[C], Theirs[C]);
    return "";
  }
  bool isWon(const Gpu &G, const Residency &Waves) const {
    return Ours.geometricMean() * minimumGain(G, Waves) <=
           Theirs.geometricMean();
  }
};

Race raceOf(const Match &M, const LoopPair &Pair, const Occupancies &Waves) {
  Race R{"a loop", M.Ours.range(Pair.Ours, Waves.Ours),
         M.Theirs.range(Pair.Theirs, Waves.Theirs)};
  for (double &Cycles : R.Ours)
    Cycles *= Pair.scale();
  // We do not schedule a loop without matrix work, but a different register
  // allocation can still add a cycle to it.
  R.Tolerance = Pair.Theirs.MatrixCycles == 0 ? 1 : 0;
  return R;
}

Race raceOfKernels(const Match &M, const Occupancies &Waves) {
  return {"the kernel", M.Ours.range(M.OurTrips, Waves.Ours),
          M.Theirs.range(M.TheirTrips, Waves.Theirs)};
}

/// How a loop, or the whole kernel, is clearly slower; empty if none is.
std::string findLoss(const Match &M, const Occupancies &Waves) {
  for (const LoopPair &Pair : M.Loops)
    if (std::string Loss = raceOf(M, Pair, Waves).findLoss(Waves.Theirs);
        !Loss.empty())
      return Loss;
  return raceOfKernels(M, Waves).findLoss(Waves.Theirs);
}

/// How a loop relies on what the model does not know; empty if none does.
std::string findRisk(const Match &M, const Occupancies &Waves) {
  for (const LoopPair &Pair : M.Loops) {
    if (Pair.scale() * Pair.Ours.UntimedCalls > Pair.Theirs.UntimedCalls)
      return "a loop has more calls that cannot be timed";
    const auto Stressed = [](const KernelTiming &Timing, const TimedLoop &L,
                             const Residency &Own) {
      return Timing.cycles(L, {Own, MemoryCondition::Typical, true});
    };
    const Race R = raceOf(M, Pair, Waves);
    const double Ours = Pair.scale() * Stressed(M.Ours, Pair.Ours, Waves.Ours);
    const double Theirs = Stressed(M.Theirs, Pair.Theirs, Waves.Theirs);
    if (R.isLoss((Ours + R.Ours.typical()) / 2,
                 (Theirs + R.Theirs.typical()) / 2, Waves.Theirs))
      return "a loop loses more under stressed latencies than it gains";
  }
  return "";
}

/// At the limit of bandwidth all orders tie, and that limit is the least
/// certain part of the model. The one that is faster without it has more slack.
bool hasMoreSlack(const Gpu &G, const Match &M, const Occupancies &Waves) {
  const Race Throttled = raceOfKernels(M, Waves);
  if (Throttled.Ours.geometricMean() > Throttled.Theirs.geometricMean())
    return false;
  const auto Cycles = [](const KernelTiming &Timing, const TripCounts &Trips,
                         const Residency &Own) {
    return Timing.cycles(Trips, {.Waves = Own, .IsUnthrottled = true});
  };
  return Cycles(M.Ours, M.OurTrips, Waves.Ours) *
             minimumGain(G, Waves.Theirs) <=
         Cycles(M.Theirs, M.TheirTrips, Waves.Theirs);
}

bool isFaster(const Gpu &G, const Match &M, const Occupancies &Waves,
              const Verdict &Judged) {
  // We schedule only for matrix work, so any other gain is chance. A gain
  // outside the loops cannot pay for a loss inside, which more trips multiply.
  if (M.Theirs.flow().blocks().empty() ||
      M.Theirs.flow().blocks().front().Ahead.MatrixInstructions == 0 ||
      Judged.Ours.LoopCycles > Judged.Theirs.LoopCycles)
    return false;
  // The path from entry to exit holds only one of two alternative loops.
  return raceOfKernels(M, Waves).isWon(G, Waves.Theirs) ||
         hasMoreSlack(G, M, Waves) ||
         any_of(M.Loops, [&](const LoopPair &Pair) {
           return Pair.isOutermostMatrixLoop() && !Pair.Theirs.IsOnPath &&
                  raceOf(M, Pair, Waves).isWon(G, Waves.Theirs);
         });
}

/// Both builds get the launches that theirs allows, so that they correspond.
std::vector<Residency> possibleWaves(const Contestant &Build,
                                     const Contestant &Theirs) {
  Launch Range = Theirs.launch();
  Range.MaxWaves = Build.launch().MaxWaves;
  return possibleResidencies(Build.code().Model, Range,
                             Build.code().VectorRegisters);
}

std::string findLossInOtherLaunch(const Contestant &Ours,
                                  const Contestant &Theirs, const Match &M,
                                  Verdict &Judged) {
  const unsigned Least = Theirs.trips().Least;
  const std::optional<Match> Short = Match::of(Ours, Theirs, Least);
  const auto FindShortLoss = [&](const Occupancies &Waves) -> std::string {
    const std::string Loss =
        Short ? raceOfKernels(*Short, Waves).findLoss(Waves.Theirs) : "";
    return Loss.empty() ? ""
                        : formatv("with {0} trips, {1}", Least, Loss).str();
  };
  if (std::string Loss =
          FindShortLoss({Judged.Ours.Waves, Judged.Theirs.Waves});
      !Loss.empty())
    return Loss;
  for (const auto &[Mine, Other] : otherResidencies(
           possibleWaves(Ours, Theirs), possibleWaves(Theirs, Theirs))) {
    std::string Loss = findLoss(M, {Mine, Other});
    if (Loss.empty())
      Loss = FindShortLoss({Mine, Other});
    if (Loss.empty())
      continue;
    Judged.LosingWaves = Mine;
    return formatv("at an occupancy of {0}, which the launch may have, {1}",
                   Other.waves(), Loss);
  }
  return "";
}

Figures figuresOf(const Contestant &Function, const KernelTiming &Timing,
                  const TripCounts &Trips) {
  const Resources &Used = Function.resources();
  Figures F{Timing.cycles(Trips, {Used.Waves}), Timing.matrixCycles(Trips)};
  for (const TimedLoop &L : Timing.loops()) {
    if (!L.isOutermost() || L.MatrixCycles == 0)
      continue;
    F.LoopCycles += Timing.cycles(L, {Used.Waves});
    F.LoopMatrixCycles += L.MatrixCycles;
  }
  F.VectorRegisters = Used.VectorRegisters;
  F.ScratchBytes = Used.ScratchBytes;
  F.Waves = Used.Waves;
  return F;
}

/// Fills in the figures, and returns how ours is worse; empty if it is not.
std::string findCost(const Contestant &Ours, const Contestant &Theirs,
                     Verdict &Judged) {
  const Occupancies Waves{Ours.resources().Waves, Theirs.resources().Waves};
  std::string Cost = findExcess(Ours.resources(), Theirs.resources());
  Judged.Theirs = figuresOf(Theirs);
  const std::optional<Match> M =
      Match::of(Ours, Theirs, Theirs.trips().Likeliest);
  if (!M) {
    Judged.Ours = figuresOf(Ours);
    return Cost.empty() ? "its loops differ" : Cost;
  }
  Judged.Ours = figuresOf(Ours, M->Ours, M->OurTrips);
  Judged.Ours.LoopMatrixCycles = Judged.Theirs.LoopMatrixCycles;
  Judged.Ours.LoopCycles = 0;
  for (const LoopPair &Pair : M->Loops)
    if (Pair.isOutermostMatrixLoop())
      Judged.Ours.LoopCycles += raceOf(*M, Pair, Waves).Ours.typical();
  if (const Race Whole = raceOfKernels(*M, Waves); Whole.Ours.typical() > 0)
    Judged.Gain = Whole.Theirs.geometricMean() / Whole.Ours.geometricMean();
  if (&Ours == &Theirs) {
    Judged.IsTie = true;
    return "";
  }
  if (Cost.empty())
    Cost = findLoss(*M, Waves);
  if (Cost.empty())
    Cost = findRisk(*M, Waves);
  if (Cost.empty())
    Cost = findLossInOtherLaunch(Ours, Theirs, *M, Judged);
  Judged.IsTie =
      Cost.empty() && !isFaster(Theirs.code().Model, *M, Waves, Judged);
  return Cost;
}

/// Why ours may be wrong where theirs is not; empty if it cannot be.
std::string findFault(const Contestant &Ours, const Contestant &Theirs) {
  for (const Contestant *Build : {&Theirs, &Ours})
    if (Error E = checkUnderstood(Build->code()))
      return toString(std::move(E));
  const VerifierViolation *Added =
      findAdded(Ours.violations(), Theirs.violations());
  return Added ? "the verifier rejects it, since " + Added->Text : "";
}

} // namespace

Figures figuresOf(const Contestant &Function) {
  const KernelTiming &Timing = Function.timing();
  return figuresOf(Function, Timing, Timing.trips(Function.trips().Likeliest));
}

Verdict compareSpeed(const Contestant &Ours, const Contestant &Theirs) {
  Verdict Judged;
  const std::string Cost = findCost(Ours, Theirs, Judged);
  Judged.Objection = Judged.IsTie ? TieObjection.str() : Cost;
  return Judged;
}

Verdict compare(const Contestant &Ours, const Contestant &Theirs,
                Criterion By) {
  Verdict Judged = compareSpeed(Ours, Theirs);
  if (std::string Fault = findFault(Ours, Theirs); !Fault.empty()) {
    Judged.Objection = std::move(Fault);
    Judged.IsUnsafe = true;
    Judged.IsTie = false;
  } else {
    if (const VerifierViolation *Mended =
            findMended(Ours.violations(), Theirs.violations()))
      Judged.Mended = Mended->Text;
    if (!Judged.Mended.empty() || By == Criterion::SafetyOnly) {
      Judged.Cost = Judged.IsTie ? "" : Judged.Objection;
      Judged.Objection.clear();
    }
  }
  Judged.Violation = (Judged.takesOurs() ? Ours : Theirs).findViolation();
  return Judged;
}

std::string describeGain(double Gain) {
  return formatv("a modelled gain of {0:F2} for the whole kernel", Gain);
}

} // namespace coexec
