//===- Scorer.cpp - How good an order is ----------------------------------===//

#include "coexec/Schedule/Search/Scorer.h"

using namespace llvm;

namespace coexec {

Scorer::Scorer(const DependenceGraph &G, const Liveness &Live)
    : G(G), Live(Live), Code(G), Cautious(G.gpu()) {
  // Bank conflicts only ever add to it.
  Cautious.LdsLatency += Cautious.LdsLatency / 5;
  Bound = resourceBound(G.gpu(), Code.expand(G.incomingOrder()),
                        G.region().Waves.waves())
              .Cycles;
}

double Scorer::spillFactor(ArrayRef<NodeId> Nodes) const {
  if (G.region().Allocated)
    return 1;
  constexpr double CostOfRegister = 0.03;
  return 1 + CostOfRegister * Live.peak(Nodes).excessOver(G.region().Budget);
}

double Scorer::simulate(const StepList &Final, const SimulationSetup &Setup) {
  const uint64_t Waves = Setup.Waves.waves();
  Steps += Final.size() * (Setup.WarmUpIterations + Setup.MeasuredIterations) *
           (2 * Waves - 1);
  return simulateLoop(Cautious, Final, Setup);
}

double Scorer::estimate(ArrayRef<NodeId> Nodes, double Cutoff) {
  const Region &R = G.region();
  const double Factor = spillFactor(Nodes);
  Steps += Nodes.size() / 2;
  if (Factor * Bound > Cutoff)
    return Factor * Bound;
  const StepList &Final = Code.expand(Nodes);
  Steps += (R.IsLoop ? 4 : 3) * Final.size();
  if (!R.IsLoop)
    return Factor * straightLineCycles(Cautious, Final);
  const SimulationSetup Alone{{}, Arbiter::OldestFirst, 1, 1};
  if (R.Waves.waves() == 1)
    return Factor * simulate(Final, Alone);

  // Separate workgroups need longer to settle, and what they settle into is
  // fragile. A lone wave's time steadies the score, and covers a launch whose
  // dynamic LDS lets fewer of them fit.
  SimulationSetup Setup{R.Waves, Arbiter::LongestWaiting, 1, 1};
  double Steadying = 0;
  double Weight = 1;
  if (R.Waves.Groups > 1) {
    constexpr double LoneWeight = 0.25;
    constexpr unsigned MostWaves = 4;
    Setup.Waves.Groups =
        std::clamp(MostWaves / R.Waves.WavesPerGroup, 1U, R.Waves.Groups);
    Setup.WarmUpIterations = Setup.MeasuredIterations = 2;
    Steadying = LoneWeight * simulate(Final, Alone);
    Weight -= LoneWeight;
  }
  const double TakingTurns = simulate(Final, Setup);
  if (const double AtBest =
          Factor * (Steadying + Weight * (TakingTurns + Bound) / 2);
      AtBest > Cutoff)
    return AtBest;
  Setup.Arbitration = Arbiter::OldestFirst;
  return Factor *
         (Steadying + Weight * (TakingTurns + simulate(Final, Setup)) / 2);
}

double Scorer::cycles(ArrayRef<NodeId> Nodes, const Gpu &Timing) {
  const Region &R = G.region();
  const StepList &Final = Code.expand(Nodes);
  return R.IsLoop ? steadyStateCycles(Timing, Final, R.Waves)
                  : straightLineCycles(Timing, Final);
}

} // namespace coexec
