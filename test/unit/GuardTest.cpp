//===- GuardTest.cpp - When our code may replace stock's ------------------===//

#include "coexec/Plugin/Driver/Outcome.h"
#include "llvm/IR/BasicBlock.h"
#include "llvm/IR/LLVMContext.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace llvm;

namespace {

/// Loops are given as cycles, stressed cycles and matrix cycles.
Outcome withLoops(std::vector<Outcome::Loop> Loops, unsigned Workgroups = 1) {
  Outcome Result;
  Result.Loops = std::move(Loops);
  Result.Used.Waves.Groups = Workgroups;
  return Result;
}

std::string judge(const Outcome &Ours, const Outcome &Stock) {
  return findShortfall(perStockIteration(Ours, Stock), Stock);
}

TEST(Guard, SpeedBuysNoFaultNoScratchAndNoWave) {
  const Outcome Stock = withLoops({{100, 100, 64}}, 2);
  const Outcome Fast = withLoops({{70, 70, 64}}, 2);
  EXPECT_EQ(judge(Fast, Stock), "");

  Outcome Ours = Fast;
  Ours.Fault = "a wait is missing";
  EXPECT_EQ(judge(Ours, Stock),
            "the verifier rejects it, since a wait is missing");
  Ours = Fast;
  Ours.Used.ScratchBytes = 4;
  EXPECT_EQ(judge(Ours, Stock), "4 bytes of scratch, against stock's 0");
  Ours = Fast;
  Ours.Used.Waves.Groups = 1;
  Ours.Used.VectorRegisters = 260;
  EXPECT_EQ(judge(Ours, Stock), "260 registers fit 1 waves, against stock's 2");
}

TEST(Guard, NoLoopPaysForAnother) {
  EXPECT_EQ(judge(withLoops({{500, 500, 64}, {101, 101, 64}}),
                  withLoops({{900, 900, 64}, {100, 100, 64}})),
            "a loop takes 101 modelled cycles, against stock's 100");
}

TEST(Guard, ALoopMayLoseUnderStressOnlyWhatItGains) {
  const Outcome Stock = withLoops({{100, 120, 64}});
  EXPECT_EQ(judge(withLoops({{90, 130, 64}}), Stock), "");
  EXPECT_EQ(judge(withLoops({{90, 131, 64}}), Stock),
            "a loop loses more under stressed latencies than it gains");
}

TEST(Guard, TheGainMustExceedTheNoiseOfTheResidency) {
  EXPECT_EQ(judge(withLoops({{98, 98, 64}}), withLoops({{100, 100, 64}})), "");
  EXPECT_EQ(judge(withLoops({{98, 98, 64}}, 2), withLoops({{100, 100, 64}}, 2)),
            "it is not clearly faster than stock");
}

TEST(Guard, CodeOutsideLoopsCounts) {
  Outcome Ours = withLoops({{90, 90, 64}});
  Ours.OtherCycles = 10 * NominalTrips;
  EXPECT_EQ(judge(Ours, withLoops({{100, 100, 64}})),
            "it is not clearly faster than stock");
}

TEST(Guard, AnUnrolledLoopIsJudgedPerUnitOfMatrixWork) {
  const Outcome Stock = withLoops({{100, 100, 64}});
  EXPECT_EQ(judge(withLoops({{180, 180, 128}}), Stock), "");
  EXPECT_EQ(judge(withLoops({{210, 210, 128}}), Stock),
            "a loop takes 105 modelled cycles, against stock's 100");
  EXPECT_EQ(judge(withLoops({{60, 60, 32}}), Stock),
            "a loop takes 120 modelled cycles, against stock's 100");
}

TEST(Guard, ThePartsOfASplitLoopAreJudgedTogether) {
  LLVMContext Context;
  const std::unique_ptr<BasicBlock> First(BasicBlock::Create(Context));
  const std::unique_ptr<BasicBlock> Second(BasicBlock::Create(Context));
  const auto From = [](const auto &Source, double Cycles) {
    return Outcome::Loop{Cycles, Cycles, 64, 1, Source.get()};
  };
  const Outcome Stock = withLoops({From(First, 100), From(Second, 200)});
  const Outcome Split =
      withLoops({From(First, 70), From(First, 110), From(Second, 200)});
  EXPECT_EQ(perStockIteration(Split, Stock).loopCycles(), 290);
  EXPECT_EQ(judge(Split, Stock), "");
  EXPECT_EQ(judge(withLoops({From(First, 70)}), Stock),
            "its loops differ from stock's");
  EXPECT_EQ(
      judge(withLoops({From(First, 70), From(Second, 70), From(First, 70)}),
            Stock),
      "its loops differ from stock's");
}

} // namespace
