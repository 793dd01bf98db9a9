//===- PipelineTest.cpp - Which stages loops get, and what that wins ------===//

#include "Regions.h"
#include "coexec/Schedule/Pipeline/Kernel.h"
#include "coexec/Schedule/Pipeline/Stagings.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"
#include "coexec/Schedule/Search/PipelineSearch.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::test;

namespace {

LoopShape shapeOf(const Region &R) { return {NodeId(R.Code.size() - 1)}; }

ModuloSchedule plainSchedule(const Region &R) {
  return {DependenceGraph(R).incomingOrder(), Leads(R.Code.size())};
}

TEST(Rotation, HidesTheFirstReadsUnderTheLastMfmas) {
  const Region R = gemmLoop(4);
  const Decision Plain = findOrder(R, {});
  const Decision D = findSchedule(R, shapeOf(R), {});
  ASSERT_TRUE(D.hasStages());
  EXPECT_EQ(D.CyclesBefore, Plain.CyclesBefore);
  EXPECT_LT(D.CyclesAfter, 0.9 * Plain.CyclesAfter);
}

TEST(Rotation, IsNotWorthItForAFullMatrixUnit) {
  const Region R = matrixOnlyLoop(16);
  EXPECT_FALSE(findSchedule(R, shapeOf(R), {}).hasStages());
}

/// Each trip loads the factors of its four products from global memory.
Region streamingLoop(std::vector<RegisterRange> &Factors) {
  const Gpu &G = *findGpu("gfx950");
  std::vector<Instruction> Code;
  for (unsigned N = 0; N < 4; ++N) {
    const RegisterRange Factor = Factors.emplace_back(vgprs(8 + 4 * N, 4));
    const RegisterRange Sum = vgprs(32 + 4 * N, 4);
    Code.push_back(
        instruction(G, "GLOBAL_LOAD_DWORDX4", Factor, {vgprs(0, 2)}));
    Code.push_back(instruction(G, Mfma, Sum, {Factor, Factor, Sum}));
  }
  return regionOf(G, Code, true);
}

TEST(Alternation, NeedsRoomForASecondSet) {
  std::vector<RegisterRange> Factors;
  Region R = streamingLoop(Factors);
  R.Budget = {256, 0, 256, 100};
  LoopShape Shape{.FirstBranch = 8, .Variables = Factors, .MaxStages = 4};
  const Decision Plain = findSchedule(R, Shape, {});
  EXPECT_FALSE(Plain.LoadsAhead);

  Shape.MayAlternate = true;
  const Decision Ahead = findSchedule(R, Shape, {});
  ASSERT_EQ(Ahead.Renamings.size(), 4U);
  EXPECT_TRUE(Ahead.Renamings.front().Alternates);
  EXPECT_LT(Ahead.CyclesAfter, 0.6 * Plain.CyclesAfter);
  EXPECT_GE(Ahead.PeakAfter.Vector, 16);

  R.Budget = {16, 0, 16, 100};
  EXPECT_TRUE(findSchedule(R, Shape, {}).Renamings.empty());
}

/// A counter picks a row's number, which picks the row. It also masks the sum.
struct PagedLoop : testing::Test {
  enum Node : uint8_t { Count, LoadNumber, LoadRow, Multiply, Mask, End };
  const Gpu &G = *findGpu("gfx950");
  RegisterRange Counter = vgprs(0);
  RegisterRange Number = vgprs(1);
  RegisterRange Row = vgprs(4, 4);
  RegisterRange Sum = vgprs(8, 4);
  Region Loop =
      regionOf(G,
               {instruction(G, Add, Counter, {Counter}),
                instruction(G, "GLOBAL_LOAD_DWORD", Number, {Counter}),
                instruction(G, "GLOBAL_LOAD_DWORDX4", Row, {Number}),
                instruction(G, Mfma, Sum, {Row, Row, Sum}),
                instruction(G, Add, vgprs(8), {vgprs(8), Counter})},
               true);
  LoopShape Shape{.FirstBranch = End,
                  .Variables = {Counter, Number, Row, Sum},
                  .MaxStages = 4};

  std::vector<ModuloSchedule> prefetches() const {
    return findPrefetches(LoopGraph(Loop, Shape), plainSchedule(Loop));
  }
};

TEST_F(PagedLoop, NumbersRunTwoTripsAheadAndRowsOne) {
  const std::vector<ModuloSchedule> Found = prefetches();
  ASSERT_EQ(Found.size(), 2U);
  EXPECT_EQ(Found[0].Lead, (Leads{2, 2, 1, 0, 0, 2}));
  EXPECT_EQ(Found[1].Lead, (Leads{1, 1, 0, 0, 0, 1}));
}

TEST_F(PagedLoop, TheCounterIsRelayedToItsLateReader) {
  const LoopGraph Graph(Loop, Shape);
  const ModuloSchedule Deepest = prefetches().front();
  const auto Renamings = findRenamings(Graph.Variables, Deepest, {});
  ASSERT_EQ(Renamings.size(), 1U);
  EXPECT_EQ(Renamings[0].Of, 0U);
  // The mask comes before the counter's step, so one copy spans two trips.
  EXPECT_EQ(Renamings[0].Ages, (decltype(Renaming::Ages){{Mask, 1}}));
  EXPECT_LT(kernelOf(Graph, Deepest).Budget.Vector, Loop.Budget.Vector);
}

TEST_F(PagedLoop, ALoadThatMustFollowTheTripBeforeLeadsByOneAtMost) {
  Shape.Carried = {{Mask, LoadNumber}};
  const std::vector<ModuloSchedule> Found = prefetches();
  ASSERT_EQ(Found.size(), 1U);
  EXPECT_EQ(Found[0].Lead[LoadNumber], 1);
}

TEST_F(PagedLoop, ItKeepsToTheLimitOfStages) {
  Shape.MaxStages = 2;
  ASSERT_EQ(prefetches().size(), 1U);
  EXPECT_EQ(prefetches().front().stages(), 2);
}

TEST(Cuts, AHeadAndThenItsTailIsALegalOrder) {
  unsigned Checked = 0;
  for (unsigned Seed = 0; Seed < 400; ++Seed) {
    const Region R = randomRegion(Seed, 20 + Seed % 70);
    if (!R.IsLoop || R.Blocks.size() != 1)
      continue;
    for (ModuloSchedule Cut :
         findCuts(LoopGraph(R, shapeOf(R)), plainSchedule(R), 5)) {
      std::rotate(Cut.Nodes.begin(),
                  Cut.Nodes.begin() + llvm::count(Cut.Lead, 0),
                  Cut.Nodes.end() - 1);
      EXPECT_TRUE(DependenceGraph(R).isLegal(Cut.Nodes)) << Seed;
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
  EXPECT_EQ(findCuts(LoopGraph(R, shapeOf(R)), plainSchedule(R), 5),
            (std::vector<ModuloSchedule>{{{1, 0, 2, 3}, {1, 0, 1, 1}}}));
}

} // namespace
