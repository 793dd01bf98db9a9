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

} // namespace
