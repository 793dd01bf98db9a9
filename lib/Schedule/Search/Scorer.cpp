//===- Scorer.cpp - How good an order is ----------------------------------===//

#include "coexec/Schedule/Search/Scorer.h"
#include <cmath>

using namespace llvm;

namespace coexec {

static constexpr SimulationSetup OneWave{{}, 1, 1};

Gpu forScoring(const Gpu &Timing, MemoryCondition Condition,
               const Heuristics &Constants) {
  Gpu G = under(Timing, Condition);
  if (Constants.ScoresUnderStress)
    G = stressed(G);
  // A score covers too few iterations for a latency that varies.
  G.Memory.Latency +=
      G.Memory.Latency * Constants.LatencySpreads * G.Memory.Spread / 100;
  G.Memory.Spread = 0;
  const int Typical = Timing.Memory.Latency;
  G.Memory.Latency = std::max(
      std::min(G.Memory.Latency, Typical * Constants.MostLatencyThirds / 3),
      Typical * Constants.LeastLatencyThirds / 3);
  G.Memory.IdleLatency = 0;
  if (Constants.ScoresWithoutBandwidth)
    G.Memory.Bandwidth = G.MemoryRate;
  const bool IsHbm = Condition == MemoryCondition::Hbm;
  const int Quarters =
      IsHbm ? Constants.HbmInFlightQuarters : Constants.CachedInFlightQuarters;
  G.MemoryInFlight = std::max(1, G.MemoryInFlight * Quarters / 4);
  return G;
}

Scorer::Scorer(const DependenceGraph &G, const Liveness &Live,
               const Heuristics &Constants)
    : Constants(Constants), G(G), Live(Live), Predictor(G),
      QuickMemory(forScoring(G.gpu(), MemoryCondition::Cached, Constants)),
      SlowMemory(forScoring(G.gpu(), MemoryCondition::Hbm, Constants)) {
  const StepList &Incoming = Predictor.predict(G.incomingOrder());
  const unsigned Waves = G.region().Waves.waves();
  UsesMemory = usesGlobalMemory(Incoming);
  SlowBound = resourceBound(SlowMemory, Incoming, Waves).Cycles;
  LowerBound =
      std::sqrt(resourceBound(QuickMemory, Incoming, Waves).Cycles * SlowBound);
}

double Scorer::spillFactor(ArrayRef<NodeId> Nodes) const {
  if (G.region().Allocated)
    return 1;
  return 1 + Constants.CostOfRegister *
                 Live.peak(Nodes).excessOver(G.region().Budget);
}

double Scorer::simulate(const Gpu &Timing, const StepList &Final,
                        const SimulationSetup &Setup) {
  const uint64_t Waves = Setup.Waves.waves();
  // Choosing among the waves costs about two steps for each further wave.
  Steps += Final.size() * (Setup.WarmUpIterations + Setup.MeasuredIterations) *
           (2 * Waves - 1);
  return simulateLoop(Timing, Final, Setup);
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
  return R.IsLoop ? scoreLoop(Final, Factor, Cutoff)
                  : Factor * straightLineCycles(SlowMemory, Final);
}

double Scorer::scoreLoop(const StepList &Final, double Factor, double Cutoff) {
  const Region &R = G.region();
  SimulationSetup Setup{R.Waves, 1, 1};
  // Loads that run a trip ahead reach a steady state after two trips, and their
  // timing then repeats every two.
  if (!R.IsEarly.empty())
    Setup.WarmUpIterations = Setup.MeasuredIterations = 2;
  double OneWavePart = 0;
  double Weight = 1;
  if (R.Waves.Groups > 1) {
    // Separate workgroups need more iterations to settle.
    Setup.Waves.Groups =
        std::clamp(Constants.MaxSimulatedWaves / R.Waves.WavesPerGroup, 1U,
                   R.Waves.Groups);
    Setup.WarmUpIterations = Setup.MeasuredIterations = 2;
    OneWavePart =
        Constants.OneWaveWeight * simulate(QuickMemory, Final, OneWave);
    Weight -= Constants.OneWaveWeight;
  }
  const auto ScoreOf = [&](double Quick, double Slow) {
    return Factor * (OneWavePart + Weight * std::sqrt(Quick * Slow));
  };
  const double Quick = simulate(QuickMemory, Final, Setup);
  if (!UsesMemory)
    return ScoreOf(Quick, Quick);
  // Skip the second simulation if even its best result could not help.
  if (const double AtBest = ScoreOf(Quick, std::max(Quick, SlowBound));
      AtBest > Cutoff)
    return AtBest;
  return ScoreOf(Quick, simulate(SlowMemory, Final, Setup));
}

double Scorer::cycles(ArrayRef<NodeId> Nodes, const Gpu &Timing) {
  const Region &R = G.region();
  const StepList &Final = Predictor.predict(Nodes);
  return R.IsLoop ? steadyStateCycles(Timing, Final, R.Waves)
                  : straightLineCycles(Timing, Final);
}

} // namespace coexec
