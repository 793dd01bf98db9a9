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
