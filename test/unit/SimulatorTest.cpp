//===- SimulatorTest.cpp - The model against hardware measurements --------===//

#include "coexec/Model/Simulation/Simulator.h"
#include "Regions.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::test;
using namespace llvm;

namespace {

constexpr StringRef Bf16 = "V_MFMA_F32_16X16X16BF16_1K_e64";
constexpr StringRef Fp8Small = "V_MFMA_SCALE_F32_16X16X128_F8F6F4_f8_f8_e64";
constexpr StringRef Fp8Large = "V_MFMA_SCALE_F32_32X32X64_F8F6F4_f8_f8_e64";

double clocks(StringRef Name, StringRef Matrix, StringRef Sequence,
              Residency Waves = {}) {
  const Gpu &G = *findGpu(Name);
  return G.ClocksPerCycle *
         steadyStateCycles(G, stepsOf(G, Matrix, Sequence), Waves);
}

ByCondition byCondition(const Gpu &G, ArrayRef<Step> Steps) {
  ByCondition Cycles;
  for (const MemoryCondition C : MemoryConditions)
    Cycles[C] =
        sustainedCycles(under(G, C), Steps, steadyStateSetup(Steps, {}));
  return Cycles;
}

TEST(Simulator, NoLoopBeatsTheBandwidth) {
  const Gpu &G = *findGpu("gfx950");
  const StepList Steps = stepsOf(G, "", "Wv8 G G G G G G G G J");
  EXPECT_GE(byCondition(G, Steps)[MemoryCondition::Hbm],
            8.0 * 1024 / G.HbmMemory.Bandwidth - 1);
}

// docs/model.md credits those who measured these.
TEST(Simulator, MatchesMeasuredPatternsWithinAClock) {
  struct Pattern {
    StringRef Gpu, Matrix, Sequence;
    double Measured;
  };
  const Pattern Patterns[] = {{"gfx942", Bf16, "M", 16.03},
                              {"gfx942", Bf16, "M V", 16.05},
                              {"gfx942", Bf16, "M V*2", 16.05},
                              {"gfx942", Bf16, "M V*3", 16.05},
                              {"gfx942", Bf16, "M V*4", 20.05},
                              {"gfx942", Bf16, "M T", 20.06},
                              {"gfx942", Bf16, "M T*2", 36.05},
                              {"gfx942", Bf16, "M T*3", 52.05},
                              {"gfx942", Bf16, "M T*4", 68.05},
                              {"gfx942", Bf16, "M P", 28.04},
                              {"gfx942", Bf16, "M P*2", 32.04},
                              {"gfx942", Bf16, "M P*3", 36.04},
                              {"gfx942", Bf16, "M P*4", 40.04},
                              {"gfx942", Bf16, "T V", 20.04},
                              {"gfx942", Bf16, "T T", 32.04},
                              {"gfx942", Bf16, "M V*3 M T", 36.05},
                              {"gfx942", Bf16, "M M V*3 T", 48.05},
                              {"gfx950", Fp8Large, "M", 64.00},
                              {"gfx950", Fp8Large, "M V*5", 64.13},
                              {"gfx950", Fp8Small, "M", 32.25},
                              {"gfx950", Fp8Small, "M V*5", 37.00},
                              {"gfx950", Mfma, "R128", 16.00}};
  for (const Pattern &P : Patterns)
    EXPECT_NEAR(clocks(P.Gpu, P.Matrix, P.Sequence), P.Measured, 1.0)
        << P.Gpu.str() << ": " << P.Sequence.str();
}

TEST(Simulator, MatchesMeasuredLoops) {
  const auto File =
      MemoryBuffer::getFile(COEXEC_TEST_DIR "/data/measured-loops.json");
  ASSERT_TRUE(File);
  const json::Value Loops = cantFail(json::parse((*File)->getBuffer()));
  ASSERT_EQ(Loops.getAsArray()->size(), 9U);
  for (const json::Value &Entry : *Loops.getAsArray()) {
    const json::Object &Loop = *Entry.getAsObject();
    const Gpu &G = *findGpu(*Loop.getString("gpu"));
    const StepList Steps = stepsOf(G, Loop.getString("mfma")->upper(),
                                   *Loop.getString("sequence"));
    const double Matrix = matrixCycles(Steps);
    const ByCondition Cycles = byCondition(G, Steps);
    const double Measured =
        Matrix / *Loop.getNumber("measured_matrix_efficiency");
    std::printf(
        "%-24s measured %.1f%%; modelled %.1f%% cached, %.1f%% typical, "
        "%.1f%% from HBM\n",
        Loop.getString("name")->str().c_str(), 100 * Matrix / Measured,
        100 * Matrix / Cycles[MemoryCondition::Cached],
        100 * Matrix / Cycles.typical(),
        100 * Matrix / Cycles[MemoryCondition::Hbm]);
    // These GEMMs mostly hit, and their prefetches cover the few misses. Only
    // the first has no prefetch, and waits for the slowest of its loads.
    const MemoryCondition Nearest = &Entry == &Loops.getAsArray()->front()
                                        ? MemoryCondition::Typical
                                        : MemoryCondition::Cached;
    EXPECT_NEAR(Cycles[Nearest], Measured, 0.05 * Measured);
    EXPECT_GE(Measured, 0.95 * Cycles[MemoryCondition::Cached]);
    EXPECT_LE(Measured, 1.05 * Cycles.typical());
  }
}

TEST(Simulator, MatchesTracedPatternsOnCdna) {
  // An access issues 12 clocks after any vector instruction.
  EXPECT_EQ(clocks("gfx950", Mfma, "V R64"), 12 + 4);
  EXPECT_EQ(clocks("gfx950", Mfma, "V S S R64"), 12 + 4);
  // A taken branch takes 20 clocks, and issues 8 after a scalar instruction.
  EXPECT_EQ(clocks("gfx950", Mfma, "V J"), 4 + 20);
  EXPECT_EQ(clocks("gfx950", Mfma, "S J"), 8 + 20);
  // A scalar instruction issues 20 clocks after a write of any SGPR.
  EXPECT_EQ(clocks("gfx942", Bf16, "L S"), 20 + 4);
  EXPECT_NEAR(clocks("gfx942", Bf16, "W64"), 21, 1);
  EXPECT_NEAR(clocks("gfx950", Mfma, "R128 Wl0"), 54, 2);
}

TEST(Simulator, OnlyExpertModeLetsAnAccessPassVectorWork) {
  const Gpu &G = *findGpu("gfx1250");
  StepList Steps = stepsOf(G, Wmma, "M R128");
  EXPECT_EQ(steadyStateCycles(G, Steps, {}), 30);
  EXPECT_EQ(clocks("gfx1250", Wmma, "V R128"), 18);
  Steps.back().Op.Traits |= Expert;
  EXPECT_EQ(steadyStateCycles(G, Steps, {}), 8);
}

TEST(Simulator, TheOlderWaveIssuesFirstUnlessTheOtherHasPriority) {
  const Gpu &G = *findGpu("gfx950");
  const auto FirstIssues = [&](const StepList &Steps) {
    std::string Order;
    traceLoop(G, Steps, {{1, 2}, 1, 1}, [&](const IssueEvent &E) {
      if (Steps[E.Index].Op.Is == Kind::Matrix && Order.size() < 4)
        Order += std::to_string(E.Wave);
    });
    return Order;
  };
  EXPECT_EQ(FirstIssues(stepsOf(G, Mfma, "M*4 B")), "0000");
  // The older wave lowers its priority after one product, and the other, which
  // has yet to, gets the next.
  StepList Steps = stepsOf(G, Mfma, "S M S M*3 B");
  Steps[0].Op = Steps[2].Op = simpleOperation(Kind::Priority);
  Steps[0].Op.Detail = 1;
  EXPECT_EQ(FirstIssues(Steps), "0100");
}

TEST(Simulator, OnlyGlobalAccessesGiveALoopARange) {
  for (const Gpu &G : allGpus()) {
    EXPECT_TRUE(all_equal(byCondition(G, stepsOf(G, "", "R128 Wl0 J"))));
    const ByCondition Cycles = byCondition(G, stepsOf(G, "", "G Wv0 J"));
    EXPECT_LT(Cycles[MemoryCondition::Cached], Cycles.typical())
        << G.Name.str();
    EXPECT_LE(Cycles.typical(), Cycles[MemoryCondition::Hbm]) << G.Name.str();
  }
}

TEST(Simulator, HbmLimitsAStreamOfLoadsToItsBandwidth) {
  const Gpu G = under(*findGpu("gfx950"), MemoryCondition::Hbm);
  EXPECT_NEAR(steadyStateCycles(G, stepsOf(G, Mfma, "G*8 J"), {}),
              8 * 1024 / 11.0, 10);
}

TEST(Simulator, OneLoadTakesAsLongAsWasMeasured) {
  const Gpu &G = *findGpu("gfx950");
  const ByCondition Cycles = byCondition(G, stepsOf(G, "", "G Wv0 J"));
  const double Hit = G.ClocksPerCycle * Cycles[MemoryCondition::Cached];
  EXPECT_GE(Hit, 450);
  EXPECT_LE(Hit, 600);
  const double Streamed = G.ClocksPerCycle * Cycles[MemoryCondition::Hbm];
  EXPECT_GE(Streamed, 1800);
  EXPECT_LE(Streamed, 3400);
}

TEST(Simulator, TheLatencyOfStreamingIncludesTheWaitForBandwidth) {
  Gpu G = under(*findGpu("gfx950"), MemoryCondition::Hbm);
  G.Memory = {700, 0, 16, 0, 200};
  const auto Burst = [&](StringRef Loads) {
    return steadyStateCycles(G, stepsOf(G, "", (Loads + " Wv0").str()), {});
  };
  // The first cache takes a load every 16 cycles, and the bandwidth every 64.
  EXPECT_EQ(Burst("G*4"), Burst("G") + 3 * 16);
  EXPECT_EQ(Burst("G*12"), 11 * 64 + 200 + 1);
  G.Memory.IdleLatency = 0;
  EXPECT_EQ(Burst("G*4"), Burst("G") + 3 * 64);
}

TEST(Simulator, SimdsDriftApartOnlyWhileTheyWait) {
  const Gpu &G = *findGpu("gfx950");
  Gpu Even = G;
  Even.BarrierSkew = 0;
  const auto Skew = [&](StringRef Sequence, Residency Waves = {}) {
    const StepList Steps = stepsOf(G, Mfma, Sequence);
    return steadyStateCycles(G, Steps, Waves) -
           steadyStateCycles(Even, Steps, Waves);
  };
  EXPECT_EQ(Skew("M*64 B"), 0);
  EXPECT_EQ(Skew("R128 Wl0 B"), (G.LdsLatency - 1) / 2);
  EXPECT_EQ(Skew("G Wv0 B"), G.BarrierSkew);
  // The first barrier brings them together again.
  EXPECT_EQ(Skew("G Wv0 B B"), G.BarrierSkew);
  // The two waves of a workgroup lose that time together.
  EXPECT_NEAR(Skew("G Wv0 B", {1, 2}), G.BarrierSkew / 2.0, 0.5);
}

TEST(Simulator, ALatencyThatVariesCostsMoreThanItsMean) {
  Gpu G = *findGpu("gfx950");
  // The products just cover the mean latency.
  const StepList Steps = stepsOf(G, Mfma, "G M*53 Wv0 J");
  const double Varying = steadyStateCycles(G, Steps, {});
  G.Memory.Spread = 0;
  EXPECT_GT(Varying, 1.03 * steadyStateCycles(G, Steps, {}));
}

TEST(Simulator, WmmaTakesVectorWorkOnlyInItsSlots) {
  EXPECT_EQ(clocks("gfx1250", Wmma, "M V*4"), 8);
  EXPECT_EQ(clocks("gfx1250", Wmma, "M V*5"), 10);
  EXPECT_EQ(clocks("gfx1100", "V_WMMA_F32_16X16X16_F16", "M V*4"), 36);
}

TEST(Simulator, WaitsAreInOrder) {
  const double Latency = findGpu("gfx950")->LdsLatency;
  EXPECT_EQ(clocks("gfx950", Mfma, "R128 Wl0"), 4 * (Latency + 1));
  EXPECT_LT(clocks("gfx950", Mfma, "R128 Wl1"), 4 * Latency);
}

TEST(Simulator, AnotherWorkgroupCoversLatency) {
  constexpr StringRef Exposed = "R128 Wl0 M*5";
  EXPECT_GT(clocks("gfx950", Mfma, Exposed), 1.5 * 80);
  EXPECT_LT(clocks("gfx950", Mfma, Exposed, {2, 1}), 1.15 * 80);
}

TEST(Simulator, PingPongNeedsItsStagger) {
  constexpr StringRef Phases = "R128*8 Wl0 B M*32 B";
  const double Together = clocks("gfx950", Mfma, Phases, {1, 2, false});
  const double Staggered = clocks("gfx950", Mfma, Phases, {1, 2, true});
  EXPECT_LT(Staggered, 1.1 * 512);
  EXPECT_GT(Together, 1.2 * Staggered);
}

TEST(Simulator, ANestIsWalkedFewTimesForTheSameFigure) {
  const Gpu &G = *findGpu("gfx950");
  const Residency Waves{8, 1};
  for (const unsigned Trips : {32, 128, 256}) {
    const StepList Walk = stepsOf(
        G, Mfma, "( G*2 Wv0 M*4 J )*" + std::to_string(Trips) + " V*40 G J");
    const SimulationSetup Setup = steadyStateSetup(Walk, Waves);
    EXPECT_LE((Setup.WarmUpIterations + Setup.MeasuredIterations) * Trips,
              512U);
    const double Settled = simulateLoop(G, Walk, {Waves, 3, 20});
    EXPECT_NEAR(steadyStateCycles(G, Walk, Waves), Settled,
                modelNoise(Waves) * Settled);
  }
}

TEST(Simulator, BoundNamesItsResource) {
  const Gpu &G = *findGpu("gfx950");
  const auto Bound = [&](StringRef Sequence) {
    return resourceBound(G, stepsOf(G, Mfma, Sequence), 1);
  };
  EXPECT_EQ(Bound("M V").Resource, "matrix");
  EXPECT_EQ(Bound("M V*6").Resource, "vector");
  EXPECT_EQ(Bound("M V*6").Cycles, 8);
  EXPECT_EQ(Bound("M R128*2").Resource, "lds");
  EXPECT_EQ(Bound("M G").Resource, "memory");
}

} // namespace
