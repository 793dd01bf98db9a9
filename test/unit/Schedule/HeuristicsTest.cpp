//===- HeuristicsTest.cpp - Overrides of the tuned constants --------------===//

#include "Regions.h"
#include "coexec/Schedule/Pipeline/LoopGraph.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"
#include "coexec/Schedule/Search/PipelineSearch.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace coexec::test;

namespace {

TEST(Heuristics, AListSetsEachThatItNames) {
  Heuristics Constants;
  EXPECT_EQ(Constants.set("cuts=1, tolerance = 0.5,cuts=3"), "");
  EXPECT_EQ(Constants.Cuts, 3U);
  EXPECT_EQ(Constants.Tolerance, 0.5);
  EXPECT_EQ(Constants.Seed, DefaultHeuristics.Seed);
}

TEST(Heuristics, AnythingElseIsRefused) {
  for (const char *Text :
       {"", "cuts", "cuts=", "cuts=1.5", "cuts=-1", "cuts=9", "cuts=1,",
        "Cuts=1", "tolerance=nan", "tolerance=inf", "tolerance=0.1x"})
    EXPECT_NE(Heuristics().set(Text), "") << Text;
}

TEST(Heuristics, ASearchEndsWithALegalOrderAtEitherEndOfEachRange) {
  std::vector<Heuristics> Extremes;
#define HEURISTIC(Type, Name, Default, Least, Most, Probe)                     \
  static_assert(std::clamp<double>(Default, Least, Most) == (Default));        \
  static_assert(std::clamp<double>(Probe, Least, Most) == (Probe));            \
  static_assert((Probe) != (Default));                                         \
  Extremes.emplace_back().Name = (Least);                                      \
  Extremes.emplace_back().Name = (Most);
#include "coexec/Schedule/Heuristics.def"
  const Region Loop = gemmLoop(3);
  const LoopShape Shape{.FirstBranch = NodeId(Loop.Code.size() - 1),
                        .MaxStages = 4,
                        .MayLoadAhead = true};
  for (const auto &[Index, Constants] : llvm::enumerate(Extremes)) {
    SCOPED_TRACE(Index);
    const SearchOptions Options{SearchBudget(Effort::Default, 1e-3, Constants),
                                &Constants};
    const Region Random = randomRegion(Index, 60);
    EXPECT_TRUE(
        DependenceGraph(Random).isLegal(findOrder(Random, Options).Nodes));
    Decision D = findSchedule(Loop, Shape, Options);
    D.Lead.resize(Loop.Code.size());
    EXPECT_TRUE(LoopGraph(Loop, Shape).isLegal({D.Nodes, D.Lead}));
  }
}

} // namespace
