//===- SimulatorTest.cpp - The model against hardware measurements --------===//

#include "coexec/Model/Simulator.h"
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
  double Total = 0;
  for (const json::Value &Entry : *Loops.getAsArray()) {
    const json::Object &Loop = *Entry.getAsObject();
    const Gpu &G = *findGpu(*Loop.getString("gpu"));
    const StepList Steps = stepsOf(G, Loop.getString("mfma")->upper(),
                                   *Loop.getString("sequence"));
    const double Modelled =
        matrixCycles(Steps) / steadyStateCycles(G, Steps, {});
    const double Measured = *Loop.getNumber("measured_matrix_efficiency");
    const double Error = std::abs(Modelled / Measured - 1);
    std::printf("%-28s measured %.1f%%, modelled %.1f%%\n",
                Loop.getString("name")->str().c_str(), 100 * Measured,
                100 * Modelled);
    EXPECT_LT(Error, 0.10);
    Total += Error;
  }
  ASSERT_EQ(Loops.getAsArray()->size(), 9U);
  EXPECT_LT(Total / 9, 0.05);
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
  EXPECT_GT(clocks("gfx950", Mfma, Exposed), 1.7 * 80);
  EXPECT_LT(clocks("gfx950", Mfma, Exposed, {2, 1}), 1.15 * 80);
}

TEST(Simulator, PingPongNeedsItsStagger) {
  constexpr StringRef Phases = "R128*8 Wl0 B M*32 B";
  const double Together = clocks("gfx950", Mfma, Phases, {1, 2, false});
  const double Staggered = clocks("gfx950", Mfma, Phases, {1, 2, true});
  EXPECT_LT(Staggered, 1.1 * 512);
  EXPECT_GT(Together, 1.2 * Staggered);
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
