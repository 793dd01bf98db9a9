//===- Simulator.cpp - Runs a loop on the waves of one SIMD ---------------===//

#include "coexec/Model/Simulation/Simulator.h"
#include "coexec/Support/Assert.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"
#include <limits>

using namespace llvm;

namespace coexec {
namespace {

constexpr Cycle Never = std::numeric_limits<Cycle>::max();

class MultiWaveSimd {
public:
  MultiWaveSimd(const Gpu &G, ArrayRef<Step> Steps,
                const SimulationSetup &Setup)
      : Steps(Steps), Setup(Setup), Units(G), Waves(Setup.Waves.waves()) {
    const unsigned PerGroup = Setup.Waves.WavesPerGroup;
    COEXEC_ASSERT(!Waves.empty() && !Steps.empty(), "nothing to simulate");
    // A loop with unmatched halves of split barriers would deadlock, so there
    // the barriers are ignored.
    const auto Count = [&](Kind K) {
      return count_if(Steps, [&](const Step &S) { return S.Op.Is == K; });
    };
    Synchronises = Count(Kind::Signal) == Count(Kind::BarrierWait);
    const bool Staggered = Setup.Waves.Staggered && PerGroup > 1;
    for (unsigned I = 0; I < Waves.size(); ++I) {
      RunningWave &R = Waves[I];
      R.FirstPeer = I - I % PerGroup;
      // Workgroups do not start together, so spread them over an iteration.
      R.Ready = R.Unblocked = I / PerGroup * Steps.size() / Setup.Waves.Groups;
      if (Staggered && I % PerGroup >= PerGroup / 2)
        R.Signals = R.Passed = 1;
    }
  }

  double run(IssueListener Listen = nullptr) {
    const bool ByMatrixWork = matrixCycles(Steps) != 0;
    Progress Start;
    for (unsigned Iteration = 0;;) {
      const auto [Next, Time] = pickWave();
      const bool Wrapped =
          Listen ? advanceAndNotify(*Next, Time, Iteration, Listen)
                 : advance(*Next, Time);
      if (!Wrapped || Next != &Waves.front())
        continue;
      if (++Iteration == Setup.WarmUpIterations)
        Start = progress(ByMatrixWork);
      if (Iteration == Setup.WarmUpIterations + Setup.MeasuredIterations) {
        const Progress End = progress(ByMatrixWork);
        return (End.Time - Start.Time) / (End.Iterations - Start.Iterations);
      }
    }
  }

private:
  struct RunningWave : WaveState {
    unsigned Position = 0; ///< The next step to issue.
    /// That step cannot issue sooner, whatever the other waves do.
    Cycle Unblocked = 0;
    unsigned Iterations = 0;
    unsigned MatrixCycles = 0; ///< Matrix work issued in this iteration.
    unsigned FirstPeer = 0;    ///< The first wave of its workgroup.
    unsigned Priority = 0;
    unsigned Signals = 0;   ///< Barriers that it has signalled.
    unsigned Passed = 0;    ///< Barriers that it has passed.
    bool AtBarrier = false; ///< It has signalled the s_barrier that it is at.
    /// The latest few suffice, since barriers keep peers close together.
    std::array<Cycle, 4> SignalTimes{};
  };

  struct Progress {
    double Time = 0;
    double Iterations = 0;
  };

  /// The other waves are part-way through an iteration when the first ends one.
  /// Their fraction is measured in matrix work if there is any, else in steps.
  Progress progress(bool ByMatrixWork) const {
    const double Whole = ByMatrixWork ? matrixCycles(Steps) : Steps.size();
    Progress P{static_cast<double>(Waves.front().Ready), 0};
    for (const RunningWave &R : Waves)
      P.Iterations +=
          R.Iterations + (ByMatrixWork ? R.MatrixCycles : R.Position) / Whole;
    return P;
  }

  /// When \p R may pass its next barrier, or Never if a peer has yet to signal.
  Cycle barrierOpens(const RunningWave &R) const {
    if (!Synchronises)
      return 0;
    Cycle Last = 0;
    for (const RunningWave &Peer :
         ArrayRef(Waves).slice(R.FirstPeer, Setup.Waves.WavesPerGroup)) {
      if (Peer.Signals <= R.Passed)
        return Never;
      Last =
          std::max(Last, Peer.SignalTimes[R.Passed % Peer.SignalTimes.size()]);
    }
    return Last + Units.gpu().BarrierLatency;
  }

  /// Also keeps the time as a lower bound, since other waves can only delay it.
  LLVM_ATTRIBUTE_ALWAYS_INLINE Cycle earliest(RunningWave &R) {
    const Step &S = Steps[R.Position];
    R.Unblocked = Units.earliest(R, S).Time;
    return R.AtBarrier || S.Op.Is == Kind::BarrierWait
               ? std::max(R.Unblocked, barrierOpens(R))
               : R.Unblocked;
  }

  std::pair<RunningWave *, Cycle> pickWave() {
    // The likeliest wave goes first, since its time rules out most of the rest.
    RunningWave *const Likeliest =
        min_element(Waves, [](const RunningWave &A, const RunningWave &B) {
          return A.Unblocked < B.Unblocked;
        });
    RunningWave *Best = Likeliest;
    Cycle BestTime = earliest(*Best);
    for (RunningWave &R : Waves) {
      if (&R == Likeliest || R.Unblocked > BestTime ||
          (R.Unblocked == BestTime && !winsTie(R, *Best)))
        continue;
      const Cycle Time = earliest(R);
      if (Time < BestTime || (Time == BestTime && winsTie(R, *Best))) {
        Best = &R;
        BestTime = Time;
      }
    }
    // If every wave is blocked, they wait for a signal from before the loop.
    // That has already been given, so let the first go on.
    if (BestTime == Never)
      return {&Waves.front(), Waves.front().Ready};
    return {Best, BestTime};
  }

  /// Of two ready waves of one priority, the older issues, as traces show.
  static bool winsTie(const RunningWave &R, const RunningWave &Other) {
    if (R.Priority != Other.Priority)
      return R.Priority > Other.Priority;
    return &R < &Other;
  }

  bool advanceAndNotify(RunningWave &R, Cycle Time, unsigned Iteration,
                        IssueListener Listen) {
    IssueEvent Event{static_cast<unsigned>(&R - Waves.data()),
                     R.Position,
                     R.Ready,
                     Units.earliest(R, Steps[R.Position]),
                     0,
                     static_cast<int>(Iteration) -
                         static_cast<int>(Setup.WarmUpIterations)};
    Event.Issued.delayTo(Time, Stall::Barrier);
    const bool Wrapped = advance(R, Time);
    Event.Done = R.Results.ago(0);
    if (!R.AtBarrier)
      Listen(Event);
    return Wrapped;
  }

  /// Returns whether the wave has completed an iteration.
  LLVM_ATTRIBUTE_ALWAYS_INLINE bool advance(RunningWave &R, Cycle Time) {
    const Operation &Op = Steps[R.Position].Op;
    if (Op.isBarrier()) {
      if (Op.Is == Kind::BarrierWait || R.AtBarrier) {
        ++R.Passed;
        R.AtBarrier = false;
      } else {
        R.SignalTimes[R.Signals++ % R.SignalTimes.size()] =
            Units.signal(R, Time);
        R.AtBarrier = Op.Is == Kind::Barrier;
        if (R.AtBarrier)
          return false;
      }
    } else if (Op.Is == Kind::Priority) {
      R.Priority = Op.Detail;
    } else if (Op.Is == Kind::Matrix) {
      R.MatrixCycles += Op.Busy;
    }
    Units.issue(R, Op, Time);
    const bool Wraps = ++R.Position == Steps.size();
    if (Wraps) {
      R.Position = R.MatrixCycles = 0;
      ++R.Iterations;
    }
    R.Unblocked = R.Ready;
    return Wraps;
  }

  ArrayRef<Step> Steps;
  const SimulationSetup &Setup;
  Simd Units;
  SmallVector<RunningWave, 2> Waves;
  bool Synchronises = true;
};

} // namespace

double simulateLoop(const Gpu &G, ArrayRef<Step> Steps,
                    const SimulationSetup &Setup) {
  if (none_of(Steps, [](const Step &S) { return S.Op.Hold != 0; }))
    return 0;
  if (Setup.Waves.waves() > 1)
    return MultiWaveSimd(G, Steps, Setup).run();
  SingleWaveSimd Single(G);
  Cycle Start = 0;
  Cycle End = 0;
  COEXEC_ASSERT(Setup.MeasuredIterations != 0, "no iteration is measured");
  for (unsigned I = 0; I < Setup.WarmUpIterations; ++I)
    Start = Single.run(Steps);
  for (unsigned I = 0; I < Setup.MeasuredIterations; ++I)
    End = Single.run(Steps);
  return static_cast<double>(End - Start) / Setup.MeasuredIterations;
}

void traceLoop(const Gpu &G, ArrayRef<Step> Steps, const SimulationSetup &Setup,
               IssueListener Listen) {
  MultiWaveSimd(G, Steps, Setup).run(Listen);
}

SimulationSetup steadyStateSetup(ArrayRef<Step> Steps, const Residency &Waves) {
  // A short loop needs more iterations to fill the queues, so its waves run as
  // if unrolled to LongLoop steps between them. A very long one settles at
  // once. The figures are empirical.
  constexpr unsigned LongLoop = 64;
  constexpr unsigned VeryLongLoop = 4096;
  const size_t AllWaves = std::max<size_t>(1, Steps.size() * Waves.waves());
  const unsigned Repeats = divideCeil(LongLoop, AllWaves);
  const SimulationSetup Plain =
      AllWaves > VeryLongLoop
          ? SimulationSetup{Waves, 1, LatencyPeriod}
          : SimulationSetup{Waves, 3 * Repeats, 2 * LatencyPeriod * Repeats};
  // The walk of a nest already repeats its inner loops, and meets another
  // latency at each of their trips. So a few walks show as much as many.
  constexpr unsigned ManyTrips = 32;
  constexpr unsigned MeasuredTrips = 256;
  const unsigned Trips =
      count_if(Steps, [](const Step &S) { return S.Op.has(Taken); });
  if (Trips < ManyTrips)
    return Plain;
  return {Waves, 1,
          std::min<unsigned>(Plain.MeasuredIterations,
                             divideCeil(MeasuredTrips, Trips))};
}

double steadyStateCycles(const Gpu &G, ArrayRef<Step> Steps,
                         const Residency &Waves) {
  return simulateLoop(G, Steps, steadyStateSetup(Steps, Waves));
}

bool usesGlobalMemory(ArrayRef<Step> Steps) {
  return any_of(Steps, [](const Step &S) { return S.Op.Is == Kind::Memory; });
}

double sustainedCycles(const Gpu &G, ArrayRef<Step> Steps,
                       const SimulationSetup &Setup) {
  return std::max(simulateLoop(G, Steps, Setup), transferCycles(G, Steps));
}

double transferCycles(const Gpu &G, ArrayRef<Step> Steps) {
  double Cycles = 0;
  for (const Step &S : Steps)
    Cycles += S.Op.Is == Kind::Memory ? memoryPipeCycles(G, S.Op) : 0;
  return Cycles;
}

Gpu stressed(Gpu G) {
  // The fractions are assumed.
  G.BarrierLatency += 2 * G.LdsLatency / 5;
  G.LdsLatency += G.LdsLatency / 3;
  return G;
}

double straightLineCycles(const Gpu &G, ArrayRef<Step> Steps) {
  return SingleWaveSimd(G).run(Steps);
}

ResourceBound resourceBound(const Gpu &G, ArrayRef<Step> Steps,
                            unsigned Waves) {
  std::array<double, NumUnits> Busy{};
  double HiddenVectorCycles = 0;
  double Issue = 0;
  double ByteCycles = 0;
  for (const Step &S : Steps) {
    const Operation &Op = S.Op;
    // A better order might need none of these.
    if (Op.has(Padding) || Op.Is == Kind::Wait)
      continue;
    Issue += Op.Hold;
    Busy[indexOf(Op.unit())] +=
        Op.Is == Kind::Memory ? memoryPipeCycles(G, Op) : Op.Busy;
    if (Op.Is == Kind::Trans)
      Busy[indexOf(Unit::Vector)] += G.HasSeparateTransUnit ? 1 : Op.Busy;
    else if (Op.Is == Kind::Matrix)
      HiddenVectorCycles += popcount(G.Matrix[Op.Detail].Slots.VectorSlots &
                                     ((uint64_t{1} << Op.Busy) - 1)) -
                            (Op.has(Scaled) ? 1 : 0);
    else if (Op.Is == Kind::Memory)
      ByteCycles += Op.Bytes * (Op.has(Scratch) ? G.Memory.ScratchLatency
                                                : G.Memory.Latency);
  }
  // Vector work adds to the matrix time once the windows' slots are used up.
  // Memory is limited by its pipe, or by latency and the bytes in flight.
  const double Matrix = Busy[indexOf(Unit::Matrix)];
  const ResourceBound Bounds[] = {
      {Matrix, "matrix"},
      {Matrix + Busy[indexOf(Unit::Vector)] - std::max(0.0, HiddenVectorCycles),
       "vector"},
      {Busy[indexOf(Unit::Trans)], "trans"},
      {Busy[indexOf(Unit::Lds)], "lds"},
      {std::max(Busy[indexOf(Unit::Memory)], ByteCycles / G.MemoryInFlight),
       "memory"},
      {Issue / Waves, "issue"}};
  return *max_element(
      Bounds, [](const auto &A, const auto &B) { return A.Cycles < B.Cycles; });
}

} // namespace coexec
