//===- HazardsTest.cpp - Wait states between two instructions -------------===//

#include "coexec/Model/Hazards.h"
#include "Regions.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::test;

namespace {

const RegisterRange A = vgprs(0, 4), B = vgprs(4, 4), C = vgprs(8, 4),
                    D = vgprs(12, 4);

TEST(Hazards, AfterAnMfma) {
  const Gpu &G = *findGpu("gfx950");
  const auto States = [&](const Instruction &Second) {
    return requiredWaitStates(G, instruction(G, Mfma, D, {A, B, C}), Second);
  };
  EXPECT_EQ(States(instruction(G, Add, vgprs(20), vgprs(13))), 8U);
  EXPECT_EQ(States(instruction(G, Add, vgprs(9), vgprs(20))), 3U);
  EXPECT_EQ(States(instruction(G, Add, vgprs(0), vgprs(20))), 0U);
  EXPECT_EQ(States(instruction(G, "DS_WRITE_B128", {}, D)), 8U);
  EXPECT_EQ(States(instruction(G, Mfma, D, {A, B, D})), 0U);
  EXPECT_EQ(States(instruction(G, Mfma, C, {D, B, C})), 8U);
  EXPECT_EQ(
      States(instruction(G, "V_MFMA_F32_16X16X32_BF16_e64", D, {A, B, D})), 6U);
}

TEST(Hazards, AfterAWmma) {
  const Gpu &G = *findGpu("gfx1250");
  const auto States = [&](const Instruction &Second) {
    return requiredWaitStates(G, instruction(G, Wmma, D, {A, B, C}), Second);
  };
  for (const RegisterRange &Overwritten : {A, B, C, D})
    EXPECT_EQ(States(instruction(G, Add, vgprs(Overwritten.First), vgprs(20))),
              4U);
  EXPECT_EQ(States(instruction(G, Add, vgprs(20), vgprs(0))), 0U);
  EXPECT_EQ(States(instruction(G, Wmma, C, {D, B, C})), 5U);
  EXPECT_EQ(providedWaitStates(G, instruction(G, "S_NOP").Op), 0U);
}

TEST(Hazards, NoTableReachesPastTheLimit) {
  for (const Gpu &G : allGpus())
    for (const MatrixTiming &Row : G.Matrix)
      EXPECT_LE(
          std::max({Row.Hazards.ResultToVector, Row.Hazards.ResultToMemory,
                    Row.Hazards.ResultToFactor,
                    Row.Hazards.ResultToOtherAccumulator}),
          MaxWaitStates);
}

} // namespace
