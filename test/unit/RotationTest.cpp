//===- RotationTest.cpp - Where loops are cut, and what that wins ---------===//

#include "Regions.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"
#include "coexec/Schedule/Search/RotationSearch.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::test;

namespace {

LoopShape shapeOf(const Region &R) { return {NodeId(R.Code.size() - 1), {}}; }

void addNoConstraints(Region &, const Cut &) {}

TEST(Rotation, HidesTheFirstReadsUnderTheLastMfmas) {
  const Region R = gemmLoop(4);
  const Decision Plain = findOrder(R, {});
  const Decision D = findOrderOrRotation(R, shapeOf(R), addNoConstraints, {});
  ASSERT_TRUE(D.rotates());
  EXPECT_EQ(D.CyclesBefore, Plain.CyclesBefore);
  EXPECT_LT(D.CyclesAfter, 0.9 * Plain.CyclesAfter);
}

TEST(Rotation, IsNotWorthItForAFullMatrixUnit) {
  const Region R = matrixOnlyLoop(16);
  EXPECT_FALSE(
      findOrderOrRotation(R, shapeOf(R), addNoConstraints, {}).rotates());
}

/// Each trip loads the factors of its four products from global memory.
Region streamingLoop() {
  const Gpu &G = *findGpu("gfx950");
  std::vector<Instruction> Code;
  for (unsigned N = 0; N < 4; ++N) {
    const RegisterRange Factor = vgprs(8 + 4 * N, 4);
    const RegisterRange Sum = vgprs(32 + 4 * N, 4);
    Code.push_back(
        instruction(G, "GLOBAL_LOAD_DWORDX4", Factor, {vgprs(0, 2)}));
    Code.push_back(instruction(G, Mfma, Sum, {Factor, Factor, Sum}));
  }
  return regionOf(G, Code, true);
}

TEST(Rotation, PutsLoadsAheadOnlyWhereTheRegistersAllow) {
  Region R = streamingLoop();
  R.Budget = {256, 0, 256, 100};
  LoopShape Shape = shapeOf(R);
  const Decision Plain = findOrderOrRotation(R, Shape, addNoConstraints, {});
  EXPECT_FALSE(Plain.LoadsAhead);

  Shape.ForPipeline = Pressure::of(RegisterFile::AnyVector, 16);
  const Decision Ahead = findOrderOrRotation(R, Shape, addNoConstraints, {});
  ASSERT_TRUE(Ahead.LoadsAhead);
  EXPECT_LT(Ahead.CyclesAfter, 0.6 * Plain.CyclesAfter);
  EXPECT_GE(Ahead.PeakAfter.Vector, 16);

  Shape.ForPipeline = Pressure::of(RegisterFile::AnyVector, 257);
  EXPECT_FALSE(findOrderOrRotation(R, Shape, addNoConstraints, {}).LoadsAhead);
}

TEST(Cuts, AHeadAndThenItsTailIsALegalOrder) {
  unsigned Checked = 0;
  for (unsigned Seed = 0; Seed < 400; ++Seed) {
    const Region R = randomRegion(Seed, 20 + Seed % 70);
    if (!R.IsLoop || R.Blocks.size() != 1)
      continue;
    const DependenceGraph G(R);
    for (Cut At : findCuts(R, shapeOf(R), G.incomingOrder())) {
      std::rotate(At.Nodes.begin(), At.Nodes.begin() + At.HeadBegin,
                  At.Nodes.end() - 1);
      EXPECT_TRUE(G.isLegal(At.Nodes)) << Seed;
      ++Checked;
    }
  }
  EXPECT_GT(Checked, 100U);
}

TEST(Cuts, TheHalvesOfABarrierStayTogether) {
  const Gpu &G = *findGpu("gfx1250");
  const Instruction Matrix = instruction(
      G, Wmma, vgprs(16, 8), {vgprs(0, 8), vgprs(8, 8), vgprs(16, 8)});
  const Region R = regionOf(G,
                            {instruction(G, "S_BARRIER_SIGNAL_IMM"), Matrix,
                             instruction(G, "S_BARRIER_WAIT")},
                            true);
  const std::vector<Cut> Cuts =
      findCuts(R, shapeOf(R), DependenceGraph(R).incomingOrder());
  EXPECT_EQ(Cuts, (std::vector<Cut>{{{1, 0, 2, 3}, 1}}));
}

} // namespace
