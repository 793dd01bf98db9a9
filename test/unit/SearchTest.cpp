//===- SearchTest.cpp - A region in, a better order out -------------------===//

#include "coexec/Schedule/Search/Search.h"
#include "Regions.h"
#include "coexec/Schedule/List/Orderings.h"
#include "coexec/Schedule/Search/Moves.h"
#include "coexec/Schedule/Search/OrderSearch.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::test;

namespace {

TEST(Search, HidesReadsUnderMfmas) {
  const Decision D = findOrder(gemmLoop(8), {});
  constexpr double MatrixCycles = 8 * 8 * 4;
  EXPECT_GT(D.CyclesBefore, 1.15 * MatrixCycles);
  EXPECT_LT(D.CyclesAfter, 1.12 * MatrixCycles);
}

TEST(Search, GetsUnderABudgetThatTheIncomingOrderBreaks) {
  Region R = gemmLoop(6);
  R.Budget.Vector = 1 + 4 * (6 * 6 + 8);
  const Decision D = findOrder(R, {});
  EXPECT_GT(D.PeakBefore.Vector, R.Budget.Vector);
  EXPECT_LE(D.PeakAfter.Vector, R.Budget.Vector);
}

TEST(Search, KeepsAnOrderThatItCannotBeat) {
  const Decision D = findOrder(matrixOnlyLoop(8), {});
  EXPECT_TRUE(llvm::is_sorted(D.Nodes));
  EXPECT_EQ(D.CyclesAfter, 32);
}

TEST(Search, EachOrderingCanRunAlone) {
  for (const Ordering &O : allOrderings()) {
    SearchOptions Options;
    Options.OnlyOrdering = O.Name;
    EXPECT_EQ(findOrder(gemmLoop(6), Options).Ordering, O.Name);
  }
}

TEST(Search, RandomRegionsComeOutLegalRepeatableAndNoWorse) {
  SearchOptions Options;
  Options.Budget = SearchBudget(Effort::Default, 0.002);
  unsigned Changed = 0;
  for (unsigned Seed = 0; Seed < 400; ++Seed) {
    SCOPED_TRACE(Seed);
    const Region R = randomRegion(Seed, 1 + Seed % 90);
    const Decision D = findOrder(R, Options);
    ASSERT_TRUE(DependenceGraph(R).isLegal(D.Nodes));
    EXPECT_EQ(D.Nodes, findOrder(R, Options).Nodes);
    EXPECT_TRUE(D.CyclesAfter <= D.CyclesBefore ||
                D.PeakAfter.excessOver(R.Budget) <
                    D.PeakBefore.excessOver(R.Budget));
    Changed += llvm::is_sorted(D.Nodes) ? 0 : 1;
  }
  EXPECT_GT(Changed, 200U);
}

TEST(OrderSearch, ResumesFromAnEarlierOrderWithoutTheOrderings) {
  const Region R = gemmLoop(6);
  OrderSearch First(R, {.Budget = SearchBudget().part(0.1)});
  First.addOrderings();
  const ScoredOrder Start = First.improve();

  OrderSearch Second(R, {.Budget = SearchBudget().part(0)});
  Second.addIncomingOrder();
  Second.addOrder(Start.Nodes, Start.Ordering);
  const Decision D = Second.decide(Second.improve());
  EXPECT_EQ(D.Nodes, Start.Nodes);
  EXPECT_EQ(D.Ordering, Start.Ordering);
}

TEST(SearchBudget, ScalesWithShareSizeAndPart) {
  const SearchBudget Budget(Effort::Default, 0.25);
  EXPECT_EQ(Budget.steps(300), 2'700'000U);
  EXPECT_EQ(Budget.part(0.5).steps(300), Budget.steps(300) / 2);
  EXPECT_LT(Budget.forRefinement().steps(300), Budget.steps(300));
  EXPECT_LT(Budget.steps(40'000), 3 * Budget.steps(10'000));
}

TEST(SearchBudget, ASmallFunctionLimitsAllButTheHighestEffort) {
  const SearchBudget Limited = SearchBudget().inProportionTo(100);
  EXPECT_EQ(Limited.steps(50), 420'000U);
  EXPECT_EQ(Limited.part(0.5).steps(50), 210'000U);
  EXPECT_EQ(SearchBudget().inProportionTo(10'000).steps(50),
            SearchBudget().steps(50));
  EXPECT_EQ(SearchBudget(Effort::Max).inProportionTo(100).steps(50),
            SearchBudget(Effort::Max).steps(50));
}

TEST(Annealer, StopsOnceItStallsAndGoesOnWhileItGains) {
  const Region R = gemmLoop(6);
  const DependenceGraph G(R);
  const Liveness Live(R);
  Scorer Scores(G, Live);
  ListScheduler Scheduler(G, Live);
  Annealer Improver(G, Scores, Scheduler, 0);
  ScoredOrder Best{G.incomingOrder(), Scores.score(G.incomingOrder()), ""};
  constexpr uint64_t Patience = 20'000;
  Improver.improve(Best, Patience, {Patience, 1000 * Patience});
  EXPECT_GT(Improver.steps(), Patience + 1000);
  EXPECT_LT(Improver.steps(), 100 * Patience);
}

TEST(Moves, DragAlongTheirDependences) {
  const Region R = gemmLoop(2);
  const DependenceGraph G(R);
  Order Nodes = G.incomingOrder();
  EXPECT_TRUE(hoist(G, Nodes, {7}));
  EXPECT_EQ(Nodes, Order({1, 3, 7, 0, 2, 4, 5, 6, 8}));
  EXPECT_TRUE(sink(G, Nodes, {1}));
  EXPECT_EQ(Nodes, Order({3, 0, 2, 4, 5, 1, 7, 6, 8}));
  EXPECT_FALSE(hoist(G, Nodes, {3}));
}

} // namespace
