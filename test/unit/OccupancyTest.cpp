//===- OccupancyTest.cpp - Waves from registers and LDS -------------------===//

#include "coexec/Model/Occupancy.h"
#include <gtest/gtest.h>

using namespace coexec;

namespace {

TEST(Occupancy, TheLimitIsTheLastCountThatFits) {
  for (const Gpu &G : allGpus()) {
    for (unsigned Waves = 1; Waves <= static_cast<unsigned>(G.MaxWaves);
         ++Waves) {
      const unsigned Limit = vectorRegisterLimit(G, Waves);
      EXPECT_GE(residencyOf(G, {}, Limit).waves(), Waves);
      if (Limit < static_cast<unsigned>(G.MaxVgprs + G.MaxAgprs)) {
        EXPECT_LT(residencyOf(G, {}, Limit + 1).waves(), Waves);
      }
    }
  }
}

TEST(Occupancy, AgprsStartAtAMultipleOfFour) {
  RegisterCounts Counts;
  Counts.Vgprs = 125;
  EXPECT_EQ(Counts.vector(), 125U);
  Counts.Agprs = 1;
  EXPECT_EQ(Counts.vector(), 129U);
}

TEST(Occupancy, OnlyWholeWorkgroupsFit) {
  const Gpu &G = *findGpu("gfx942");
  EXPECT_EQ(residencyOf(G, {256, 0, 0}, 160).waves(), 3U);
  EXPECT_EQ(residencyOf(G, {512, 0, 0}, 160).waves(), 2U);
  EXPECT_EQ(residencyOf(G, {256, 32768, 0}, 64).waves(), 2U);
  EXPECT_EQ(residencyOf(G, {64, 8192, 0}, 64).waves(), 2U);
  EXPECT_EQ(residencyOf(G, {256, 0, 1}, 64).waves(), 1U);
}

TEST(Occupancy, LdsComesInGranules) {
  const auto Waves = [](llvm::StringRef Name, unsigned GroupSize,
                        unsigned Bytes) {
    return residencyOf(*findGpu(Name), {GroupSize, Bytes, 0}, 8).waves();
  };
  EXPECT_EQ(Waves("gfx950", 256, 32000), 5U);
  EXPECT_EQ(Waves("gfx950", 256, 32768), 4U);
  EXPECT_EQ(Waves("gfx950", 256, 54272), 2U);
  EXPECT_EQ(Waves("gfx942", 256, 21760), 2U);
  EXPECT_EQ(Waves("gfx1250", 128, 109056), 2U);
  EXPECT_EQ(Waves("gfx1201", 128, 43520), 2U);
}

/// The others' groups and waves in each, with 128 registers on gfx942.
std::vector<std::pair<unsigned, unsigned>> othersOf(const Launch &L) {
  const auto Possible = possibleResidencies(*findGpu("gfx942"), L, 128);
  std::vector<std::pair<unsigned, unsigned>> Shapes;
  for (const auto &[Waves, Same] : otherResidencies(Possible, Possible))
    Shapes.emplace_back(Waves.Groups, Waves.WavesPerGroup);
  return Shapes;
}

TEST(Occupancy, WhatALaunchLeavesOpenIsARange) {
  using Shapes = std::vector<std::pair<unsigned, unsigned>>;
  Launch L;
  L.boundGroupSize(256, 256);
  EXPECT_EQ(othersOf(L), Shapes{});
  L.MayAddLds = true;
  EXPECT_EQ(othersOf(L), (Shapes{{1, 1}, {2, 1}, {3, 1}}));
  L.LdsBytes = 32768;
  EXPECT_EQ(othersOf(L), (Shapes{{1, 1}}));
  L = {};
  L.boundGroupSize(1, DefaultLaunchBound);
  EXPECT_EQ(othersOf(L), (Shapes{{1, 3}, {1, 4}, {2, 2}}));
}

TEST(Occupancy, NoMemberOrWorkgroupLosesAWave) {
  EXPECT_EQ(registersForSameWaves(*findGpu("gfx1102"), {128}, 117), 128U);
  EXPECT_EQ(registersForSameWaves(*findGpu("gfx11-generic"), {128}, 117), 120U);
  // Two workgroups fit, which are eight waves on a SIMD if they are large.
  Launch L{0, 32768};
  L.boundGroupSize(1, DefaultLaunchBound);
  EXPECT_EQ(registersForSameWaves(*findGpu("gfx942"), L, 60), 64U);
  L.boundGroupSize(256, 256);
  EXPECT_EQ(registersForSameWaves(*findGpu("gfx942"), L, 60), 256U);
}

} // namespace
