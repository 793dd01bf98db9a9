//===- Simulator.cpp - Runs a loop on the waves of one SIMD ---------------===//

#include "coexec/Model/Simulator.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"
#include <limits>

using namespace llvm;

namespace coexec {
namespace {

constexpr Cycle Never = std::numeric_limits<Cycle>::max();

class SharedSimd {
public:
  SharedSimd(const Gpu &G, ArrayRef<Step> Steps, const SimulationSetup &Plan)
      : Steps(Steps), Plan(Plan), Units(G), Waves(Plan.Waves.waves()) {
    const unsigned PerGroup = Plan.Waves.WavesPerGroup;
    // Without both halves of a barrier, waiting for the others never ends.
    const auto Count = [&](Kind K) {
      return count_if(Steps, [&](const Step &S) { return S.Op.Is == K; });
    };
    Synchronises = Count(Kind::Signal) == Count(Kind::BarrierWait);
    const bool Staggered = Plan.Waves.Staggered && PerGroup > 1;
    for (unsigned I = 0; I < Waves.size(); ++I) {
      Runner &R = Waves[I];
      R.FirstPeer = I - I % PerGroup;
      R.Ready = I / PerGroup * Steps.size() / Plan.Waves.Groups;
      if (Staggered && I % PerGroup >= PerGroup / 2)
        R.Signals = R.Passed = 1;
    }
  }

  double run(IssueListener Listen = nullptr) {
    const bool ByMatrixWork = matrixCycles(Steps) != 0;
    Progress Start;
    for (unsigned Iteration = 0;;) {
      const auto [Next, Time] = pickWave();
      const bool Wrapped = Listen
                               ? advanceAndTell(*Next, Time, Iteration, Listen)
                               : advance(*Next, Time);
      if (!Wrapped || Next != &Waves.front())
        continue;
      if (++Iteration == Plan.WarmUp)
        Start = progress(ByMatrixWork);
      if (Iteration == Plan.WarmUp + Plan.Measured) {
        const Progress End = progress(ByMatrixWork);
        return (End.Time - Start.Time) / (End.Iterations - Start.Iterations);
      }
    }
  }

private:
  struct Runner : WaveState {
    unsigned Position = 0;
    unsigned Iterations = 0;
    unsigned MatrixCycles = 0; ///< In this iteration.
    unsigned FirstPeer = 0;
    unsigned Priority = 0;
    unsigned Signals = 0;
    unsigned Passed = 0;
    bool AtBarrier = false; ///< It has signalled the s_barrier that it is at.
    std::array<Cycle, 4> SignalTimes{};
  };

  struct Progress {
    double Time = 0;
    double Iterations = 0;
  };

  Progress progress(bool ByMatrixWork) const {
    const double Whole = ByMatrixWork ? matrixCycles(Steps) : Steps.size();
    Progress P{static_cast<double>(Waves.front().Ready), 0};
    for (const Runner &R : Waves)
      P.Iterations +=
          R.Iterations + (ByMatrixWork ? R.MatrixCycles : R.Position) / Whole;
    return P;
  }

  Cycle barrierOpens(const Runner &R) const {
    if (!Synchronises)
      return 0;
    Cycle Last = 0;
    for (const Runner &Peer :
         ArrayRef(Waves).slice(R.FirstPeer, Plan.Waves.WavesPerGroup)) {
      if (Peer.Signals <= R.Passed)
        return Never;
      Last =
          std::max(Last, Peer.SignalTimes[R.Passed % Peer.SignalTimes.size()]);
    }
    return Last + Units.gpu().BarrierLatency;
  }

  std::pair<Runner *, Cycle> pickWave() {
    Runner *Best = &Waves.front();
    Cycle BestTime = Never;
    for (Runner &R : Waves) {
      if (R.Ready > BestTime)
        continue;
      const Step &S = Steps[R.Position];
      Cycle Time = Units.earliest(R, S).Time;
      if (R.AtBarrier || S.Op.Is == Kind::BarrierWait)
        Time = std::max(Time, barrierOpens(R));
      if (Time < BestTime || (Time == BestTime && winsTie(R, *Best))) {
        Best = &R;
        BestTime = Time;
      }
    }
    // Every wave waits for a signal from before the loop, which has come.
    return {Best, BestTime == Never ? Best->Ready : BestTime};
  }

  bool winsTie(const Runner &Younger, const Runner &Older) const {
    if (Younger.Priority != Older.Priority)
      return Younger.Priority > Older.Priority;
    return Plan.Picks == Arbiter::LongestWaiting && Younger.Ready < Older.Ready;
  }

  bool advanceAndTell(Runner &R, Cycle Time, unsigned Iteration,
                      IssueListener Listen) {
    IssueEvent Event{static_cast<unsigned>(&R - Waves.data()),
                     R.Position,
                     R.Ready,
                     Units.earliest(R, Steps[R.Position]),
                     0,
                     static_cast<int>(Iteration) -
                         static_cast<int>(Plan.WarmUp)};
    Event.Issued.delayTo(Time, Stall::Barrier);
    const bool Wrapped = advance(R, Time);
    Event.Done = R.Results.ago(0);
    if (!R.AtBarrier)
      Listen(Event);
    return Wrapped;
  }

  /// Returns whether the wave has completed an iteration.
  bool advance(Runner &R, Cycle Time) {
    const Operation &Op = Steps[R.Position].Op;
    if (Op.isBarrier()) {
      if (Op.Is == Kind::BarrierWait || R.AtBarrier) {
        ++R.Passed;
        R.AtBarrier = false;
      } else {
        R.SignalTimes[R.Signals++ % R.SignalTimes.size()] = Time;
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
    if (++R.Position < Steps.size())
      return false;
    R.Position = R.MatrixCycles = 0;
    ++R.Iterations;
    return true;
  }

  ArrayRef<Step> Steps;
  const SimulationSetup &Plan;
  Simd Units;
  SmallVector<Runner, 2> Waves;
  bool Synchronises = true;
};

} // namespace

double simulateLoop(const Gpu &G, ArrayRef<Step> Steps,
                    const SimulationSetup &Plan) {
  if (none_of(Steps, [](const Step &S) { return S.Op.Hold != 0; }))
    return 0;
  if (Plan.Waves.waves() > 1)
    return SharedSimd(G, Steps, Plan).run();
  SingleWaveSimd Lone(G);
  Cycle Start = 0;
  Cycle End = 0;
  for (unsigned I = 0; I < Plan.WarmUp; ++I)
    Start = Lone.run(Steps);
  for (unsigned I = 0; I < Plan.Measured; ++I)
    End = Lone.run(Steps);
  return static_cast<double>(End - Start) / Plan.Measured;
}

void traceLoop(const Gpu &G, ArrayRef<Step> Steps, const SimulationSetup &Plan,
               IssueListener Listen) {
  SharedSimd(G, Steps, Plan).run(Listen);
}

SimulationSetup steadyStateSetup(ArrayRef<Step> Steps, const Residency &Waves,
                                 Arbiter Picks) {
  // A short loop needs more iterations to fill the queues.
  constexpr unsigned LongLoop = 64;
  const unsigned Repeats =
      divideCeil(LongLoop, std::max<size_t>(1, Steps.size()));
  return {Waves, Picks, 3 * Repeats, 10 * Repeats};
}

double steadyStateCycles(const Gpu &G, ArrayRef<Step> Steps,
                         const Residency &Waves) {
  const auto Under = [&](Arbiter Picks) {
    return simulateLoop(G, Steps, steadyStateSetup(Steps, Waves, Picks));
  };
  if (Waves.waves() == 1)
    return Under(Arbiter::OldestFirst);
  return (Under(Arbiter::OldestFirst) + Under(Arbiter::LongestWaiting)) / 2;
}

Gpu stressed(Gpu G) {
  G.LdsLatency += G.LdsLatency / 3;
  G.MemoryLatency -= G.MemoryLatency / 5;
  G.BarrierLatency += G.BarrierLatency / 2;
  return G;
}

double straightLineCycles(const Gpu &G, ArrayRef<Step> Steps) {
  return SingleWaveSimd(G).run(Steps);
}

ResourceBound resourceBound(const Gpu &G, ArrayRef<Step> Steps,
                            unsigned Waves) {
  std::array<double, NumUnits> Busy{};
  double Hidden = 0;
  double Issue = 0;
  double ByteCycles = 0;
  for (const Step &S : Steps) {
    const Operation &Op = S.Op;
    if (Op.has(Padding) || Op.Is == Kind::Wait)
      continue;
    Issue += Op.Hold;
    Busy[indexOf(Op.unit())] += Op.Busy;
    if (Op.Is == Kind::Trans) // Elsewhere it has a unit of its own.
      Busy[indexOf(Unit::Vector)] += G.isCdna() ? Op.Busy : 1;
    else if (Op.Is == Kind::Matrix)
      Hidden += popcount(G.Matrix[Op.Detail].Slots.VectorSlots &
                         ((uint64_t{1} << Op.Busy) - 1)) -
                (Op.has(Scaled) ? 1 : 0);
    else if (Op.Is == Kind::Memory)
      ByteCycles +=
          Op.Bytes * (Op.has(Scratch) ? G.ScratchLatency : G.MemoryLatency);
  }
  const double Matrix = Busy[indexOf(Unit::Matrix)];
  const ResourceBound Bounds[] = {
      {Matrix, "matrix"},
      {Matrix + Busy[indexOf(Unit::Vector)] - std::max(0.0, Hidden), "vector"},
      {Busy[indexOf(Unit::Trans)], "trans"},
      {Busy[indexOf(Unit::Lds)], "lds"},
      {std::max(Busy[indexOf(Unit::Memory)], ByteCycles / G.MemoryInFlight),
       "memory"},
      {Issue / Waves, "issue"}};
  return *max_element(
      Bounds, [](const auto &A, const auto &B) { return A.Cycles < B.Cycles; });
}

} // namespace coexec
