//===- MigrationTest.cpp - Old results keep their winners -----------------===//

#include "coexec/Tune/Store/Migration.h"
#include "coexec/Model/Simulation/Margin.h"
#include "coexec/Tune/Run/Ranking.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::tune;

namespace {

Result modelled(llvm::StringRef Candidate, double Cycles,
                std::optional<uint64_t> Workgroups = 1) {
  Result R;
  R.Candidate = Candidate;
  ModelFigures &F = R.Model.emplace();
  F.Cycles = Cycles;
  F.MatrixCycles = 500;
  F.Waves = 2;
  F.Workgroups = Workgroups;
  return R;
}

/// Each of \p Kinds is a violation.
Result verified(llvm::StringRef Candidate, double Cycles,
                llvm::ArrayRef<std::string> Kinds = {}) {
  Result R = modelled(Candidate, Cycles);
  R.Code = Candidate;
  auto &Violations = R.Checks.emplace().Violations.emplace();
  for (const std::string &Kind : Kinds)
    Violations.push_back({Kind, 0, Kind});
  return R;
}

std::string winnerOf(std::vector<Result> Results) {
  migrate({Results.data(), Results.size()});
  return groupByKernel(Results).front().winner().name().str();
}

TEST(Migration, AWinnerIsClearlyFaster) {
  for (const unsigned Groups : {1U, 2U})
    for (const double Cycles : {995, 985, 975, 965})
      EXPECT_EQ(winnerOf({modelled("stock", 1000, Groups),
                          modelled("coexec", Cycles, Groups)}) == "coexec",
                isClearlyFaster(Cycles, 1000, {Groups, 2 / Groups}))
          << Cycles << " cycles, " << Groups << " workgroups";
}

TEST(Migration, TheMarginIsOneOrThreePercent) {
  EXPECT_TRUE(isClearlyFaster(989, 1000, {1, 2}));
  EXPECT_FALSE(isClearlyFaster(991, 1000, {1, 2}));
  EXPECT_TRUE(isClearlyFaster(969, 1000, {2, 1}));
  EXPECT_FALSE(isClearlyFaster(971, 1000, {2, 1}));
}

TEST(Migration, ARecordWithoutWorkgroupsGetsTheStricterMargin) {
  const Result Old = modelled("stock", 1000, std::nullopt);
  EXPECT_EQ(winnerOf({Old, modelled("coexec", 975)}), "stock");
  EXPECT_EQ(winnerOf({Old, modelled("coexec", 965)}), "coexec");
}

TEST(Migration, NeitherASpillNorANearTieWins) {
  Result Spills = modelled("max-ilp", 700);
  Spills.Model->ScratchBytes = 4;
  EXPECT_EQ(winnerOf({modelled("stock", 1000), modelled("coexec", 770), Spills,
                      modelled("coexec:effort=fast", 769)}),
            "coexec");
}

TEST(Migration, OnlyAViolationThatStockHasIsExcused) {
  const Result Stock = verified("stock", 1000, {"own"});
  EXPECT_EQ(winnerOf({Stock, verified("max-ilp", 500, {"own"})}), "max-ilp");
  EXPECT_EQ(winnerOf({Stock, verified("max-ilp", 500, {"new"})}), "stock");
  EXPECT_EQ(winnerOf({Stock, verified("max-ilp", 500, {"own", "own"})}),
            "stock");
  Result Closer = verified("max-ilp", 500, {"own"});
  Closer.Checks->Violations->front().MissingWaitStates = 1;
  EXPECT_EQ(winnerOf({Stock, Closer}), "stock");
}

TEST(Migration, CodeThatVerifiesWinsAtAnyCost) {
  Result Slow = verified("repaired", 2000);
  Slow.Model->ScratchBytes = 64;
  Slow.Model->Waves = 1;
  EXPECT_EQ(winnerOf({verified("stock", 1000, {"one", "two"}),
                      verified("max-ilp", 500, {"one"}), Slow}),
            "repaired");
}

TEST(Migration, UncheckedCodeDoesNotWin) {
  Result Unread = verified("max-ilp", 500);
  Unread.Checks->Violations.reset();
  Result Other = verified("iterative-ilp", 500);
  Other.Checks->InterfaceFault = "only our code has the symbol 'x'";
  EXPECT_EQ(winnerOf({verified("stock", 1000, {"own"}), Unread, Other,
                      modelled("coexec", 500)}),
            "stock");
}

} // namespace
