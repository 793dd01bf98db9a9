//===- GuardTest.cpp - When our code may replace stock's ------------------===//

#include "coexec/Plugin/Driver/Outcome.h"
#include "llvm/IR/BasicBlock.h"
#include "llvm/IR/LLVMContext.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace llvm;

namespace {

/// A loop whose time does not depend on the memory condition.
struct SteadyLoop : Outcome::Loop {
  SteadyLoop(double Cycles, double Stressed, double Matrix,
             const BasicBlock *Source = nullptr)
      : Outcome::Loop{{{Cycles, Cycles, Cycles}},
                      Stressed,
                      Matrix,
                      0,
                      0,
                      false,
                      0,
                      Source} {}
};

Outcome withLoops(ArrayRef<SteadyLoop> Loops, unsigned Workgroups = 1) {
  Outcome Result;
  append_range(Result.Loops, Loops);
  Result.Used.Waves.Groups = Workgroups;
  return Result;
}

std::string judge(const Outcome &Ours, const Outcome &Stock) {
  return findShortfall(perStockIteration(Ours, Stock), Stock);
}

TEST(Guard, ALoopWithoutMatrixWorkMayLoseOneCycle) {
  const Outcome Stock = withLoops({{11, 11, 0}, {100, 100, 64}});
  EXPECT_EQ(judge(withLoops({{12, 12, 0}, {70, 70, 64}}), Stock), "");
  EXPECT_EQ(judge(withLoops({{13, 13, 0}, {70, 70, 64}}), Stock),
            "a loop takes 13 modelled cycles, against stock's 11");
}

TEST(Guard, HintsAreOverruledByTheLeastGainThatTheBandwidthAllows) {
  Outcome Hinted = withLoops({{100, 100, 64}});
  Outcome Ours = withLoops({{80, 80, 64}});
  Hinted.Loops[0].Cycles[MemoryCondition::Hbm] = 210;
  Ours.Loops[0].Cycles[MemoryCondition::Hbm] = 200;
  Hinted.Loops[0].HbmBound = 150;
  EXPECT_DOUBLE_EQ(leastGain(Ours, Hinted, 1.1), 1.05);
  Hinted.Loops[0].HbmBound = 200;
  EXPECT_DOUBLE_EQ(leastGain(Ours, Hinted, 1.1), 1.25);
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
  EXPECT_EQ(judge(Ours, Stock), "4 bytes of scratch, against a limit of 0");
  Ours = Fast;
  Ours.Used.Waves.Groups = 1;
  Ours.Used.VectorRegisters = 260;
  EXPECT_EQ(judge(Ours, Stock),
            "260 registers fit 1 waves, against a minimum of 2");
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

TEST(Guard, AGainUnderOneKindOfMemoryBuysNoLossUnderAnother) {
  const Outcome Stock = withLoops({{100, 100, 64}});
  for (const auto Lost : {MemoryCondition::Cached, MemoryCondition::Hbm}) {
    Outcome Ours = withLoops({{70, 70, 64}});
    Ours.Loops.front().Cycles[Lost] = 100.5;
    EXPECT_EQ(judge(Ours, Stock), "");
    Ours.Loops.front().Cycles[Lost] = 102;
    EXPECT_EQ(
        judge(Ours, Stock),
        "under " + nameOf(Lost).str() +
            " memory a loop takes 102 modelled cycles, against stock's 100");
  }
}

TEST(Guard, ANestCountsOnceAndMayNotLoseToItsInnerLoop) {
  const auto Nest = [](double Whole, double Inner) {
    Outcome Result = withLoops({{Whole, Whole, 256}, {Inner, Inner, 64}});
    Result.Loops.front().IsNest = true;
    Result.Loops.back().Depth = 1;
    return Result;
  };
  EXPECT_DOUBLE_EQ(Nest(500, 100).totalCycles(), 500.0 * NominalTrips);
  EXPECT_EQ(Nest(500, 100).loopCycles(), 100);
  EXPECT_EQ(judge(Nest(450, 80), Nest(500, 100)), "");
  EXPECT_EQ(judge(Nest(510, 80), Nest(500, 100)),
            "a loop takes 510 modelled cycles, against stock's 500");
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
    return SteadyLoop(Cycles, Cycles, 64, Source.get());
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
