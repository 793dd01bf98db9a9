//===- CodePredictorTest.cpp - What LLVM's late passes will add -----------===//

#include "coexec/Schedule/Problem/CodePredictor.h"
#include "Regions.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::test;

namespace {

StepList predict(const Gpu &Target, std::vector<Instruction> Code,
                 bool IsLoop = false) {
  const Region R = regionOf(Target, std::move(Code), IsLoop);
  const DependenceGraph G(R);
  return CodePredictor(G).predict(G.incomingOrder());
}

const RegisterRange A = vgprs(0, 4), B = vgprs(4, 4), C = vgprs(8, 4);

TEST(CodePredictor, WaitsOnlyForTheLoadThatIsNeeded) {
  const Gpu &G = *findGpu("gfx950");
  const StepList Steps = predict(G, {instruction(G, "DS_READ_B128", A),
                                     instruction(G, "DS_READ_B128", B),
                                     instruction(G, Add, vgprs(20), vgprs(0)),
                                     instruction(G, Add, vgprs(21), vgprs(1))});
  ASSERT_EQ(Steps.size(), 5U);
  EXPECT_EQ(Steps[2].Op.Is, Kind::Wait);
  EXPECT_EQ(Steps[2].Op.Waits.allowed(Counter::Lds), 1U);
}

TEST(CodePredictor, WaitsAcrossTheBackEdge) {
  const Gpu &G = *findGpu("gfx950");
  const std::vector<Instruction> Code{instruction(G, Add, vgprs(20), vgprs(0)),
                                      instruction(G, "GLOBAL_LOAD_DWORDX4", A)};
  EXPECT_EQ(predict(G, Code).front().Op.Is, Kind::Vector);
  EXPECT_TRUE(predict(G, Code, /*IsLoop=*/true)
                  .front()
                  .Op.Waits.waitsOn(Counter::Load));
}

StepList predictInExpertMode(std::vector<Instruction> Code) {
  Region R = regionOf(*findGpu("gfx1250"), std::move(Code), /*IsLoop=*/false);
  R.ExpertMode = true;
  const DependenceGraph G(R);
  return CodePredictor(G).predict(G.incomingOrder());
}

TEST(CodePredictor, WaitsForAVectorResultOnlyInExpertMode) {
  const Gpu &G = *findGpu("gfx1250");
  std::vector<Instruction> Code{instruction(G, "V_CVT_F32_I32", vgprs(20)),
                                instruction(G, "V_CVT_F32_I32", vgprs(21)),
                                instruction(G, "DS_READ_B128", A, vgprs(20))};
  EXPECT_EQ(predict(G, Code).size(), 3U);
  StepList Steps = predictInExpertMode(Code);
  ASSERT_EQ(Steps.size(), 4U);
  EXPECT_EQ(Steps[2].Op.Waits.allowed(Counter::VectorResults), 1U);
  EXPECT_TRUE(Steps[3].Op.has(Expert));

  // A transcendental may overtake, so the count says nothing.
  Code[1] = instruction(G, "V_EXP_F32_e32", vgprs(21));
  Steps = predictInExpertMode(Code);
  ASSERT_TRUE(Steps[2].Op.Waits.waitsOn(Counter::VectorResults));
  EXPECT_EQ(Steps[2].Op.Waits.allowed(Counter::VectorResults), 0U);
}

TEST(CodePredictor, WaitsInExpertModeBeforeASourceIsOverwritten) {
  const Gpu &G = *findGpu("gfx1250");
  const StepList AfterProduct = predictInExpertMode(
      {instruction(G, Wmma, C, {A, B, C}), instruction(G, "DS_READ_B128", A)});
  ASSERT_EQ(AfterProduct.size(), 3U);
  EXPECT_TRUE(AfterProduct[1].Op.Waits.waitsOn(Counter::VectorResults));
  const StepList AfterStore = predictInExpertMode(
      {instruction(G, "DS_WRITE_B128", {}, A), instruction(G, Add, vgprs(0))});
  ASSERT_EQ(AfterStore.size(), 3U);
  EXPECT_TRUE(AfterStore[1].Op.Waits.waitsOn(Counter::VectorSources));
}

TEST(CodePredictor, ARareBlockTakesNoTimeAndKeepsItsOrder) {
  const Gpu &Target = *findGpu("gfx950");
  Region R = regionOf(Target,
                      {instruction(Target, Add, vgprs(20)),
                       {},
                       instruction(Target, Add, vgprs(21)),
                       instruction(Target, Add, vgprs(22))},
                      /*IsLoop=*/true);
  R.Blocks.insert(R.Blocks.begin(), {2, {}, {}});
  EXPECT_TRUE(DependenceGraph(R).isLegal({0, 1, 3, 2, 4}));
  R.Blocks.back().IsRare = true;
  const DependenceGraph G(R);
  EXPECT_EQ(CodePredictor(G).predict(G.incomingOrder()).size(), 1U);
  EXPECT_FALSE(G.isLegal({0, 1, 3, 2, 4}));
}

TEST(CodePredictor, PadsWhatOtherWorkDoesNotCover) {
  const Gpu &G = *findGpu("gfx950");
  const StepList Steps = predict(G, {instruction(G, Mfma, C, {A, B, C}),
                                     instruction(G, "S_ADD_I32"),
                                     instruction(G, Add, vgprs(20), vgprs(8))});
  ASSERT_EQ(Steps.size(), 4U);
  EXPECT_EQ(Steps[2].Op.Is, Kind::Nop);
  EXPECT_EQ(Steps[2].Op.Hold, 7);
}

TEST(CodePredictor, SplitsPackedMathOnlyWhileBothHalvesFitUnderAnMfma) {
  const Gpu &G = *findGpu("gfx950");
  const Instruction Packed =
      instruction(G, "V_PK_MUL_F32", vgprs(20, 2), vgprs(30, 2));
  const StepList Steps =
      predict(G, {instruction(G, Mfma, C, {A, B, C}), Packed, Packed});
  ASSERT_EQ(Steps.size(), 4U);
  EXPECT_EQ(Steps[2].Op.Is, Kind::Vector);
  EXPECT_EQ(Steps[3].Op.Is, Kind::Packed);
}

TEST(CodePredictor, PairsIndependentWorkOnDifferentPorts) {
  const Gpu &G = *findGpu("gfx1250");
  const auto Sum = [&](int16_t To, int16_t From) {
    Instruction I = instruction(G, Add, vgprs(To), vgprs(From));
    I.Fields.Vgprs = {From, -1, -1, To};
    return I;
  };
  EXPECT_EQ(predict(G, {Sum(10, 0), Sum(11, 1)}).size(), 1U);
  EXPECT_EQ(predict(G, {Sum(10, 0), Sum(11, 4)}).size(), 2U);
  EXPECT_EQ(predict(G, {Sum(9, 0), Sum(11, 9)}).size(), 2U);
}

} // namespace
