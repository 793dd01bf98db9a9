//===- RankingTest.cpp - Winners by the judge's verdicts ------------------===//

#include "coexec/Tune/Run/Ranking.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::tune;

namespace {

Result judged(llvm::StringRef Candidate, const KernelVerdict &Verdict) {
  Result R;
  R.Candidate = R.Code = Candidate;
  R.Judged = Verdict;
  return R;
}

std::string winnerAmong(std::vector<Result> Results) {
  Results.insert(Results.begin(),
                 judged(Stock, {.Objection = "a tie", .Gain = 1}));
  return groupByKernel(Results).front().winner().name().str();
}

/// A recorded size, at which stock takes 100 microseconds.
Result timed(llvm::StringRef Candidate, llvm::StringRef Size, uint64_t Launches,
             double Microseconds = 100) {
  Result R = judged(Candidate, {});
  R.JudgedBy = Basis::Measured;
  R.Size = Size;
  R.Launches = Launches;
  R.Reply.Baseline = R.Reply.Control = std::vector<double>(MinRounds, 100);
  R.Reply.Candidate.assign(MinRounds, Microseconds);
  return R;
}

TEST(Ranking, RecordedSizesAreWeightedByTheirCounts) {
  const auto WinnerWith = [](uint64_t Small, uint64_t Large) {
    return winnerAmong(
        {judged("coexec", {}), judged("max-ilp", {}),
         timed(Stock, "small", Small), timed(Stock, "large", Large),
         timed("coexec", "small", Small, 90), timed("coexec", "large", Large),
         timed("max-ilp", "small", Small),
         timed("max-ilp", "large", Large, 50)});
  };
  EXPECT_EQ(WinnerWith(10, 1), "coexec");
  EXPECT_EQ(WinnerWith(4, 1), "max-ilp");
}

TEST(Ranking, IgnoringBarriersTakesAFullComparison) {
  constexpr llvm::StringRef Name = "coexec:overrule-hints=true";
  std::vector Results = {judged(Name, {}), timed(Stock, "", 1),
                         timed(Name, "", 1, 50)};
  Results.front().Attributes = attributesOf(Name, 0, "");
  EXPECT_EQ(winnerAmong(Results), Name);
  Results.back().Reply.Uncompared = "stock's own results vary";
  EXPECT_EQ(winnerAmong(Results), "stock");
}

TEST(Ranking, NoGainOutweighsAnObjection) {
  const Result Spills = judged("max-ilp", {.Objection = "scratch", .Gain = 2});
  EXPECT_EQ(winnerAmong({Spills}), "stock");
  EXPECT_EQ(winnerAmong({Spills, judged("coexec", {.Gain = 1.004})}), "coexec");
}

TEST(Ranking, ANearTieGoesToTheEarlierCandidate) {
  const Result First = judged("coexec", {.Gain = 1.3});
  EXPECT_EQ(winnerAmong({First, judged("max-ilp", {.Gain = 1.301})}), "coexec");
  EXPECT_EQ(winnerAmong({First, judged("max-ilp", {.Gain = 1.31})}), "max-ilp");
}

TEST(Ranking, MendingWinsAtAnyCost) {
  EXPECT_EQ(
      winnerAmong({judged("coexec", {.Gain = 2}),
                   judged("repaired",
                          {.Cost = "slow", .Mended = "a wait", .Gain = 0.5})}),
      "repaired");
}

TEST(Ranking, UnsafeCodeIsNotTimed) {
  const std::vector Results = {
      judged(Stock, {}), judged("max-ilp", {.Objection = "slow", .Gain = 0.5}),
      judged("iterative-ilp",
             {.Objection = "a wait", .IsUnsafe = true, .Gain = 2})};
  const KernelResults Kernel = groupByKernel(Results).front();
  EXPECT_EQ(Kernel.shortlist(4), std::vector{&Kernel.Candidates[1]});
}

} // namespace
