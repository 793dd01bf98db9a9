//===- KernelTiming.cpp - A kernel's cycles from entry to exit ------------===//

#include "coexec/Judge/KernelTiming.h"
#include "coexec/Code/KernelPath.h"

using namespace llvm;

namespace coexec {

static TimedPath countLoops(const ControlFlow &Flow, HotPath Walk) {
  TimedPath Path{std::move(Walk)};
  std::optional<unsigned> From;
  for (const unsigned Index : Path.Instructions) {
    const unsigned To =
        partition_point(Flow.blocks(),
                        [&](const auto &B) { return B.End <= Index; }) -
        Flow.blocks().begin();
    if (Flow.blocks()[To].Begin != Index)
      continue;
    for (const auto *L = Flow.loopAt(Flow.blocks()[To].Loop); L != Path.Of;
         L = Flow.loopAt(L->Parent)) {
      Path.Holds[L].Entries +=
          From && L->contains(*From) ? 0 : 1.0 / Path.Iterations;
      Path.Holds[L].Trips += To == L->Header ? 1.0 / Path.Iterations : 0;
    }
    From = To;
  }
  return Path;
}

KernelTiming::KernelTiming(const Kernel &K, const Assumptions &Assumed)
    : K(K), Flow(K.Final, K.IsFragment) {
  auto [Instructions, Found] = findKernelPath(Flow, Assumed);
  EntryToExit = countLoops(
      Flow, pathAlong(K.Model, Flow, K.Code, std::move(Instructions)));
  DenseMap<const ControlFlow::Loop *, std::optional<size_t>> Indices;
  for (HotPath &Path : findHotPaths(K.Model, Flow, K.Code, Found)) {
    Indices[Path.Of] = Loops.size();
    TimedLoop &L =
        Loops.emplace_back(TimedLoop{countLoops(Flow, std::move(Path))});
    L.Nest = Indices.lookup(Flow.loopAt(L.Of->Parent));
    if (Found.KnownTrips.contains(L.Of))
      L.KnownTrips = Found.KnownTrips[L.Of];
    L.IsOnPath = EntryToExit.Holds.contains(L.Of);
    L.UntimedCalls = count_if(Flow.bodyOf(*L.Of), [&](unsigned Index) {
      return K.isUntimedCall(Index);
    });
    EntryToExit.IsStaggered |= L.IsOnPath && L.IsStaggered;
  }
}

TripCounts KernelTiming::trips(unsigned MatrixTrips) const {
  // A path that misses every matrix loop has guessed wrongly, and the kernel's
  // main work must count all the same.
  const bool MissesAll = none_of(Loops, [](const TimedLoop &L) {
    return L.MatrixCycles != 0 && L.IsOnPath;
  });
  const auto Assumed = [&](const TimedLoop &L) -> double {
    if (L.Nest) {
      const TimedPath::Count Walked = Loops[*L.Nest].Holds.lookup(L.Of);
      return Walked.Entries == 0 ? 0 : Walked.Trips / Walked.Entries;
    }
    const bool HasMatrixWork = L.MatrixCycles != 0;
    if (!L.IsOnPath && !(MissesAll && HasMatrixWork))
      return 0;
    const bool DoesMainWork =
        HasMatrixWork || Flow.blocks().front().Ahead.MatrixInstructions == 0;
    return DoesMainWork && !L.AssumesMatrixTrips ? MatrixTrips : OtherTrips;
  };
  TripCounts Trips;
  for (const TimedLoop &L : Loops)
    Trips.push_back(L.KnownTrips.value_or(Assumed(L)));
  return Trips;
}

TripCounts KernelTiming::withoutLoops(TripCounts Trips) const {
  for (const auto [L, Count] : zip_equal(Loops, Trips))
    Count = L.Nest ? Count : 0;
  return Trips;
}

std::vector<double> KernelTiming::addedTrips(const TripCounts &Trips) const {
  DenseMap<const ControlFlow::Loop *, double> Covered;
  const auto Cover = [&](const TimedPath &Path, double Iterations) {
    for (const auto &[Inner, Count] : Path.Holds)
      Covered[Inner] += Iterations * Count.Trips;
  };
  Cover(EntryToExit, 1);
  std::vector<double> Total;
  std::vector<double> Added;
  for (const auto &[L, Count] : zip_equal(Loops, Trips)) {
    const double Entries =
        L.Nest ? Total[*L.Nest] * Loops[*L.Nest].Holds.lookup(L.Of).Entries : 1;
    Total.push_back(Entries * Count);
    Cover(L, Added.emplace_back(Total.back() - Covered[L.Of]));
  }
  return Added;
}

Gpu KernelTiming::modelFor(const HotPath &Path, const Scenario &When) const {
  Gpu G = under(K.Model, When.Memory);
  // The latency varies with each taken branch. Outside a loop that would not
  // average out, and would favour one layout of the blocks by chance.
  if (!Path.Of)
    G.Memory.Spread = 0;
  if (When.IsUnthrottled)
    G.Memory.Bandwidth = G.MemoryRate;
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
  for (const auto [Index, Count] : enumerate(addedTrips(Trips)))
    Sum += Count == 0 ? 0 : Count * Of(Loops[Index]);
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
