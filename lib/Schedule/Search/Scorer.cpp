//===- Scorer.cpp - How good an order is ----------------------------------===//

#include "coexec/Schedule/Search/Scorer.h"

using namespace llvm;

namespace coexec {

static constexpr SimulationSetup OneWave{{}, Arbiter::OldestFirst, 1, 1};

Scorer::Scorer(const DependenceGraph &G, const Liveness &Live)
    : G(G), Live(Live), Predictor(G), CautiousTiming(G.gpu()) {
  // The model knows nothing of LDS bank conflicts, which only ever add latency.
  // A fifth is an assumed margin for them.
  CautiousTiming.LdsLatency += CautiousTiming.LdsLatency / 5;
  LowerBound = resourceBound(G.gpu(), Predictor.predict(G.incomingOrder()),
                             G.region().Waves.waves())
                   .Cycles;
}

double Scorer::spillFactor(ArrayRef<NodeId> Nodes) const {
  if (G.region().Allocated)
    return 1;
  // The guard rejects code that spills more than stock's, so a few registers
  // must outweigh most gains. An empirical slope, rather than a ban, lets an
  // order that starts over the budget improve by degrees.
  constexpr double CostOfRegister = 0.03;
  return 1 + CostOfRegister * Live.peak(Nodes).excessOver(G.region().Budget);
}

double Scorer::simulate(const StepList &Final, const SimulationSetup &Setup) {
  const uint64_t Waves = Setup.Waves.waves();
  // Choosing among the waves costs about two steps for each further wave.
  Steps += Final.size() * (Setup.WarmUpIterations + Setup.MeasuredIterations) *
           (2 * Waves - 1);
  return simulateLoop(CautiousTiming, Final, Setup);
}

double Scorer::score(ArrayRef<NodeId> Nodes, double Cutoff) {
  const Region &R = G.region();
  const double Factor = spillFactor(Nodes);
  // This charge and the next are the rough costs of finding the pressure and of
  // predicting the code, relative to simulating one instruction.
  Steps += Nodes.size() / 2;
  if (Factor * LowerBound > Cutoff)
    return Factor * LowerBound;
  const StepList &Final = Predictor.predict(Nodes);
  Steps += (R.IsLoop ? 4 : 3) * Final.size();
  if (!R.IsLoop)
    return Factor * straightLineCycles(CautiousTiming, Final);
  if (R.Waves.waves() == 1)
    return Factor * simulate(Final, OneWave);
  return scoreMultiWaveLoop(Final, Factor, Cutoff);
}

/// Takes the mean of both arbiters, since the hardware's is not known.
double Scorer::scoreMultiWaveLoop(const StepList &Final, double Factor,
                                  double Cutoff) {
  const Region &R = G.region();
  SimulationSetup Setup{R.Waves, Arbiter::LongestWaiting, 1, 1};
  double OneWavePart = 0;
  double Weight = 1;
  if (R.Waves.Groups > 1) {
    // Separate workgroups need more iterations to settle, and small changes in
    // timing upset how they interleave. Mixing in the time of a single wave
    // damps that noise, and covers a launch whose dynamic LDS lets fewer waves
    // fit. The weight is empirical, and the limit on waves bounds the time.
    constexpr double OneWaveWeight = 0.25;
    constexpr unsigned MaxSimulatedWaves = 4;
    Setup.Waves.Groups = std::clamp(MaxSimulatedWaves / R.Waves.WavesPerGroup,
                                    1U, R.Waves.Groups);
    Setup.WarmUpIterations = Setup.MeasuredIterations = 2;
    OneWavePart = OneWaveWeight * simulate(Final, OneWave);
    Weight -= OneWaveWeight;
  }
  const double TakingTurns = simulate(Final, Setup);
  // Skip the second simulation if even a perfect result could not help.
  if (const double AtBest =
          Factor * (OneWavePart + Weight * (TakingTurns + LowerBound) / 2);
      AtBest > Cutoff)
    return AtBest;
  Setup.Arbitration = Arbiter::OldestFirst;
  return Factor *
         (OneWavePart + Weight * (TakingTurns + simulate(Final, Setup)) / 2);
}

double Scorer::cycles(ArrayRef<NodeId> Nodes, const Gpu &Timing) {
  const Region &R = G.region();
  const StepList &Final = Predictor.predict(Nodes);
  return R.IsLoop ? steadyStateCycles(Timing, Final, R.Waves)
                  : straightLineCycles(Timing, Final);
}

} // namespace coexec
