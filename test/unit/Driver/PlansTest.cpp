//===- PlansTest.cpp - The guard, with made-up trial compiles -------------===//

#include "coexec/Plugin/Driver/PlanList.h"
#include "llvm/ADT/StringExtras.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace llvm;

namespace {

const Transform Droppable({.Name = "loops", .Label = "", .Droppable = true});
const Transform Harmless({.Name = "waits", .Label = ""});

/// What a trial is to find.
struct Finding : Assessment {
  explicit Finding(double Cycles) {
    Score = Cycles;
    AllowedRegisters = 256;
    Prove = [] { return ""; };
    LeastGainOver = [Cycles](const Assessment &Other) {
      return Other.Score / Cycles;
    };
  }

  bool Compiles = true;
  bool UsesTransforms = false;
};

template <typename T, typename Owner>
Finding with(T Owner::*Member, std::type_identity_t<T> Value, Finding Others) {
  Others.*Member = std::move(Value);
  return Others;
}

Finding slow() { return with(&Finding::Objection, "it is slow", Finding(120)); }
Finding faulty(const Finding &F) {
  return with(&Finding::Fault, "it races", F);
}
Finding transformed(const Finding &F) {
  return with(&Finding::UsesTransforms, true, F);
}

Finding spills(double Cycles = 50) {
  return with(&Finding::Excess, "it spills", Finding(Cycles));
}

Finding losesAmong(unsigned Groups) {
  return with(&Finding::LosingWaves, Residency{Groups, 1},
              with(&Finding::Objection, "it may lose", Finding(50)));
}

std::string nameOf(const Plan &P) {
  std::string Name = P.AfterAllocation ? "post-RA" : "LLVM";
  if (P.BeforeAllocation)
    Name = P.Reserve == 0 ? "search" : "reserve " + std::to_string(P.Reserve);
  if (!P.StockStrategy.empty())
    Name += " " + P.StockStrategy.str();
  if (P.SearchedWaves)
    Name += " for " + std::to_string(P.SearchedWaves->waves());
  if (P.BeforeAllocation && !is_contained(P.Transforms, &Droppable))
    Name += " plain";
  if (!P.MayPipeline)
    Name += " unpipelined";
  if (P.Seed != 0)
    Name += " seed " + std::to_string(P.Seed);
  return Name + (P.Hints == Overruled::Nothing ? "" : " overruling");
}

class Plans : public testing::Test {
protected:
  /// Returns the plans tried, with a star on the winner. Each gets the next of
  /// \p Findings, all of which must be asked for.
  std::string run(ArrayRef<Finding> Findings) {
    const auto Try = [&](Plan &P) -> std::optional<Assessment> {
      if (Findings.empty()) {
        ADD_FAILURE() << "it also tried " << nameOf(P);
        return std::nullopt;
      }
      const Finding &Next = Findings.consume_front();
      P.Regions.front().emplace_back().Choice.LoadsAhead =
          Pipelines && P.MayPipeline;
      if (Next.UsesTransforms)
        P.Applied = P.Transforms;
      return Next.Compiles ? std::optional<Assessment>(Next) : std::nullopt;
    };
    Reached.Attempts = {{Plan(), Stock}};
    tryPlans(listPlans(Open, Asked), Try, Asked, Reached);
    EXPECT_EQ(Findings.size(), 0U);
    ListSeparator Comma;
    std::string Log;
    for (const Attempt &A : drop_begin(Reached.Attempts))
      Log += StringRef(Comma).str() + nameOf(A.Tried) +
             (&A == &Reached.best() ? "*" : "");
    return Log;
  }

  const Plan &tried(size_t Index) { return Reached.Attempts[Index].Tried; }
  std::string rejection(size_t Index) {
    return Reached.Attempts[Index].Rejection;
  }

  Finding Stock{100};
  Latitude Open{.Transforms = {&Droppable, &Harmless}};
  bool Pipelines = false;
  Settings Asked;
  Choice Reached;
};

TEST_F(Plans, TheFirstToWinEndsTheList) {
  EXPECT_EQ(run({Finding(70)}), "search*");
}

TEST_F(Plans, TheRetreatDropsUsedTransformsAndThenTheFirstStage) {
  EXPECT_EQ(run({transformed(slow()), Finding(90)}), "search, search plain*");
  EXPECT_EQ(tried(2).Transforms, std::vector{&Harmless});
  EXPECT_EQ(run({transformed(slow()), slow(), Finding(90)}),
            "search, search plain, post-RA*");
  EXPECT_EQ(run({slow(), slow()}), "search, post-RA");
  EXPECT_EQ(rejection(2), "it is slow");
}

TEST_F(Plans, OneThatIsNotProvenIsDropped) {
  const auto Unproven = [](const Finding &F) {
    return with(&Finding::Prove, [] { return "it is hard"; }, F);
  };
  EXPECT_EQ(run({Unproven(Finding(70)), Finding(90)}), "search, post-RA*");
  EXPECT_EQ(rejection(1), "it is not proven to do the same, since it is hard");
  EXPECT_TRUE(Reached.lacksProof());
  run({Unproven(Finding(90)), Finding(70)});
  EXPECT_FALSE(Reached.lacksProof());

  // Not even a fault in stock's code lets it in.
  Stock = faulty(Stock);
  run({Unproven(Finding(70)), Unproven(Finding(90))});
  EXPECT_EQ(&Reached.best(), &Reached.stock());
}

TEST_F(Plans, ASoftwarePipelineIsTheFirstToGo) {
  Pipelines = true;
  EXPECT_EQ(run({Finding(70)}), "search*");
  EXPECT_EQ(run({transformed(slow()), Finding(90)}),
            "search, search unpipelined*");
  EXPECT_EQ(run({transformed(slow()), transformed(slow()), Finding(90)}),
            "search, search unpipelined, search plain*");
}

TEST_F(Plans, OneThatSpillsIsSearchedWithAReserve) {
  EXPECT_EQ(run({spills(), Finding(70)}), "search, reserve 10*");
  EXPECT_EQ(rejection(1), "it spills");
}

TEST_F(Plans, TheReserveIsWhatHasSpilledUpToAnEighth) {
  EXPECT_EQ(run({with(&Finding::SpilledRegisters, 21, spills()), Finding(70)}),
            "search, reserve 21*");
  EXPECT_EQ(run({with(&Finding::SpilledRegisters, 99, spills()), Finding(70)}),
            "search, reserve 32*");
}

TEST_F(Plans, EachRetreatHasItsOwnRetry) {
  EXPECT_EQ(
      run({transformed(spills()), spills(), spills(), spills(), spills()}),
      "search, reserve 10, search plain, reserve 10 plain, post-RA");
  EXPECT_EQ(&Reached.best(), &Reached.stock());
}

TEST_F(Plans, AWinnerThatSpillsInItsLoopIsRetried) {
  const Finding Spilling =
      with(&Finding::SpillsInMatrixLoop, true, Finding(80));
  EXPECT_EQ(run({Spilling, Finding(70)}), "search, reserve 10*");
  EXPECT_EQ(run({Spilling, Finding(90)}), "search*, reserve 10");
  EXPECT_EQ(rejection(2), "an earlier plan is faster");
}

TEST_F(Plans, ALossAtAnotherOccupancyIsSearchedFor) {
  EXPECT_EQ(run({losesAmong(1), Finding(70)}), "search, search for 1*");
  EXPECT_EQ(rejection(1), "it may lose");
  EXPECT_EQ(run({losesAmong(1), transformed(slow()), slow(), losesAmong(2),
                 losesAmong(3)}),
            "search, search for 1, search for 1 plain, post-RA, "
            "post-RA for 2");
}

TEST_F(Plans, NoFaultyPlanWins) {
  EXPECT_EQ(
      run({faulty(Finding(10)), with(&Finding::Compiles, false, Finding(10))}),
      "search, post-RA");
  EXPECT_EQ(rejection(1), "the verifier rejects it, since it races");
  EXPECT_EQ(rejection(2), "it does not compile");
}

TEST_F(Plans, RightCodeBeatsFaultyStockAtAnyCost) {
  Stock = faulty(Stock);
  EXPECT_EQ(run({slow()}), "search*");
  EXPECT_EQ(run({spills(), slow()}), "search, reserve 10*");
  EXPECT_EQ(run({spills(), spills(10)}), "search*, reserve 10");
  EXPECT_EQ(rejection(1), "");
  EXPECT_EQ(rejection(2), "it spills");
  EXPECT_EQ(run({faulty(slow()), faulty(Finding(10))}), "search, post-RA");
}

TEST_F(Plans, WhereStockMissesALimitAnyPlanThatMeetsItWins) {
  Stock = spills(100);
  EXPECT_EQ(run({spills(), slow()}), "search, reserve 10*");
}

TEST_F(Plans, HintsGiveWayOnlyToALargeGain) {
  Open.MayOrderBeforeAllocation = false;
  Open.HasCostlyHints = true;
  EXPECT_EQ(run({Finding(90), Finding(75)}), "post-RA, search overruling*");
  EXPECT_EQ(Reached.best().GainOverHints, 1.2);
  EXPECT_EQ(run({Finding(90), Finding(85)}), "post-RA*, search overruling");
  EXPECT_EQ(rejection(2),
            "its gain of 1.06 is too little to overrule the author's hints");
  Asked.OverruleHints = false;
  EXPECT_EQ(run({Finding(90)}), "post-RA*");
}

TEST_F(Plans, AUserWhoOverrulesHintsNeedsNoLargeGain) {
  Asked.OverruleHints = true;
  EXPECT_EQ(run({Finding(95)}), "search overruling*");
  EXPECT_EQ(Reached.best().GainOverHints, std::nullopt);
}

TEST_F(Plans, AnotherStrategyIsSearchedFromOnlyIfItLeads) {
  Asked.AlsoTry = "max-ilp";
  Open.Needed = {&Harmless};
  EXPECT_EQ(run({Finding(70), Finding(80)}), "search*, LLVM max-ilp");
  EXPECT_EQ(tried(2).Transforms, Open.Needed);
  EXPECT_EQ(run({Finding(70), Finding(60), Finding(50)}),
            "search, LLVM max-ilp, search max-ilp*");
}

TEST_F(Plans, MaxEffortRestartsWithOtherSeeds) {
  Asked.Level = Effort::Max;
  Asked.Constants.Restarts = 2;
  EXPECT_EQ(
      run({Finding(70), spills(), Finding(60), Finding(55), slow(), slow()}),
      "search, search seed 1, reserve 10 seed 1, search seed 2*, "
      "LLVM max-ilp, LLVM max-memory-clause");
  EXPECT_EQ(tried(1).Level, Effort::Default);
  EXPECT_EQ(tried(4).Level, Effort::Max);
}

TEST_F(Plans, AForbiddenStageIsNeverTried) {
  Open.MayOrderAfterAllocation = false;
  EXPECT_EQ(run({slow()}), "search");
  EXPECT_FALSE(tried(1).AfterAllocation);
}

} // namespace
