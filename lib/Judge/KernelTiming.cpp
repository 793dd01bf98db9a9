//===- KernelTiming.cpp - A kernel's cycles from entry to exit ------------===//

#include "coexec/Judge/KernelTiming.h"
#include "coexec/Code/KernelPath.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace coexec {

KernelTiming::KernelTiming(const Kernel &K, const Assumptions &Assumed)
    : K(K), Flow(K.Final, K.IsFragment) {
  KernelPath Whole = findKernelPath(Flow, Assumed.Odds);
  EntryToExit = pathAlong(K.Model, Flow, K.Code, std::move(Whole.Instructions));
  BitVector InNest(Flow.blocks().size());
  for (HotPath &Path : findHotPaths(K.Model, Flow, K.Code, Assumed)) {
    TimedLoop &L = Loops.emplace_back(TimedLoop{std::move(Path)});
    L.IsOutermost = !InNest[L.Of->Header];
    if (L.Of->IsNest)
      for (const unsigned Block : L.Of->Blocks)
        InNest.set(Block);
    if (const auto Counted = Whole.KnownTrips.find(L.Of);
        Counted != Whole.KnownTrips.end())
      L.KnownTrips = Counted->second;
    L.UntimedCalls = count_if(Flow.bodyOf(*L.Of), [&](unsigned Index) {
      return K.isUntimedCall(Index);
    });
  }
  placeLoopsOnPath();
}

void KernelTiming::placeLoopsOnPath() {
  std::vector<TimedLoop *> LoopOf(K.Code.size());
  for (TimedLoop &L : Loops)
    if (L.IsOutermost)
      for (const unsigned Index : Flow.bodyOf(*L.Of))
        LoopOf[Index] = &L;
  for (const unsigned Index : EntryToExit.Instructions) {
    TimedLoop *L = LoopOf[Index];
    if (!L)
      continue;
    const Operation &Op = K.Code[Index].Op;
    if (L->MatrixCycles == 0)
      L->TripsOnPath += static_cast<double>(L->Iterations) / L->Steps.size();
    else if (Op.Is == Kind::Matrix)
      L->TripsOnPath += Op.Busy / L->MatrixCycles;
    EntryToExit.IsStaggered |= L->IsStaggered;
  }
}

TripCounts KernelTiming::trips(unsigned MatrixTrips) const {
  // A path that misses every matrix loop has guessed wrongly, and the kernel's
  // main work must count all the same.
  const bool MissesAll = none_of(Loops, [](const TimedLoop &L) {
    return L.MatrixCycles != 0 && L.TripsOnPath != 0;
  });
  TripCounts Trips;
  for (const TimedLoop &L : Loops) {
    const bool HasMatrixWork = L.MatrixCycles != 0;
    const bool Runs =
        L.TripsOnPath != 0 || (MissesAll && L.IsOutermost && HasMatrixWork);
    const bool DoesMainWork =
        !L.AssumesMatrixTrips &&
        (HasMatrixWork || Flow.blocks().front().Ahead.MatrixInstructions == 0);
    Trips.push_back(
        Runs ? L.KnownTrips.value_or(DoesMainWork ? MatrixTrips : OtherTrips)
             : 0);
  }
  return Trips;
}

Gpu KernelTiming::modelFor(const HotPath &Path, const Scenario &When) const {
  Gpu G = under(K.Model, When.Memory);
  // The latency varies with each taken branch. Outside a loop that would not
  // average out, and would favour one layout of the blocks by chance.
  if (!Path.Of)
    G.Memory.Spread = 0;
  return When.IsStressed ? stressed(G) : G;
}

SimulationSetup KernelTiming::setupFor(const HotPath &Path, Residency Waves) {
  Waves.Staggered = Path.IsStaggered;
  if (Path.Of)
    return steadyStateSetup(Path.Steps, Waves);
  // Several waves need some runs to spread out over the kernel. A very long one
  // gets fewer, to bound the time.
  constexpr size_t MostIssues = 1 << 16;
  constexpr size_t MostRuns = 8;
  const size_t Runs =
      MostIssues / std::max<size_t>(1, Path.Steps.size() * Waves.waves());
  return {Waves, 1,
          static_cast<unsigned>(
              std::clamp<size_t>(Runs, 1, Waves.waves() == 1 ? 1 : MostRuns))};
}

double KernelTiming::cycles(const HotPath &Path, Scenario When) const {
  // Scenarios that the path cannot tell apart share one simulation.
  if (!usesGlobalMemory(Path.Steps))
    When.Memory = MemoryCondition::Typical;
  When.IsStressed &= any_of(Path.Steps, [](const Step &S) {
    return S.Op.Is == Kind::Lds || S.Op.isBarrier();
  });
  const std::scoped_lock Held(Lock);
  const auto [Entry, IsNew] = Simulated.try_emplace({&Path, When});
  if (IsNew)
    Entry->second = sustainedCycles(modelFor(Path, When), Path.Steps,
                                    setupFor(Path, When.Waves)) /
                    Path.Iterations;
  return Entry->second;
}

double KernelTiming::sum(const TripCounts &Trips,
                         function_ref<double(const HotPath &)> Of) const {
  double Sum = Of(EntryToExit);
  for (const auto &[L, Count] : zip_equal(Loops, Trips))
    if (Count != L.TripsOnPath)
      Sum += (Count - L.TripsOnPath) * Of(L);
  return Sum;
}

double KernelTiming::cycles(const TripCounts &Trips,
                            const Scenario &When) const {
  return sum(Trips, [&](const HotPath &Path) { return cycles(Path, When); });
}

double KernelTiming::matrixCycles(const TripCounts &Trips) const {
  return sum(Trips, std::mem_fn(&HotPath::MatrixCycles));
}

} // namespace coexec
