//===- RegionFileTest.cpp - Saved regions ---------------------------------===//

#include "coexec/Schedule/Problem/RegionFile.h"
#include "Regions.h"
#include "coexec/Schedule/Search/Search.h"
#include <gtest/gtest.h>
#include <random>

using namespace coexec;
using namespace llvm;

namespace {

class RegionFile : public testing::Test {
protected:
  static std::string textOf(const Region &R) {
    std::string Text;
    raw_string_ostream OS(Text);
    writeRegion(R, OS);
    return Text;
  }

  std::string errorAfterReplacing(StringRef From, StringRef To) {
    std::string Text = textOf(test::gemmLoop(2));
    Text.replace(Text.find(From), From.size(), To);
    return toString(readRegion(Text).takeError());
  }
  SearchOptions Quick{SearchBudget(Effort::Fast, 0.01)};
};

TEST_F(RegionFile, ARegionSchedulesTheSameAfterARoundTrip) {
  for (unsigned Seed = 0; Seed < 50; ++Seed) {
    const Region Original = test::randomRegion(Seed, 60);
    const Region Loaded = cantFail(readRegion(textOf(Original)));
    EXPECT_EQ(textOf(Loaded), textOf(Original));
    EXPECT_EQ(findOrder(Loaded, Quick).Nodes, findOrder(Original, Quick).Nodes);
  }
}

TEST_F(RegionFile, ItKeepsTheModeAndTheRareBlocks) {
  for (const bool Set : {false, true}) {
    Region Original = test::gemmLoop(2);
    Original.ExpertMode = Original.Blocks.front().IsRare = Set;
    const Region Loaded = cantFail(readRegion(textOf(Original)));
    EXPECT_EQ(Loaded.ExpertMode, Set);
    EXPECT_EQ(Loaded.Blocks.front().IsRare, Set);
  }
}

TEST_F(RegionFile, AnErrorNamesItsPathAndWhatIsAllowed) {
  EXPECT_EQ(errorAfterReplacing("gfx950", "gfx803"),
            "region.gpu must be a GPU that has a model");
  EXPECT_EQ(errorAfterReplacing("\"version\":1", "\"version\":2"),
            "region.version must be at most 1; a newer CoExec wrote this file");
  EXPECT_EQ(
      errorAfterReplacing("\"write\"", "\"wrote\""),
      "region.code[0].operands[0][3] must be one of read, accumulate, write");
  EXPECT_EQ(
      errorAfterReplacing("\"constraints\":[]", "\"constraints\":[[3,2]]"),
      "region.constraints[0][1] must be a whole number from 4 to 8");
}

TEST_F(RegionFile, DamagedNumbersAreRefusedOrHarmless) {
  std::mt19937 Random;
  const std::string Intact = textOf(test::randomRegion(3, 30));
  unsigned Refused = 0;
  constexpr unsigned Rounds = 400;
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    std::string Text = Intact;
    const size_t Digit =
        Text.find_first_of("0123456789", Random() % (Text.size() - 24));
    Text.replace(Digit, 1, std::to_string(static_cast<int>(Random() % 80) - 8));
    Expected<Region> R = readRegion(Text);
    if (R)
      EXPECT_EQ(findOrder(*R, Quick).Nodes.size(), R->Code.size());
    else
      Refused += toString(R.takeError()).empty() ? 0 : 1;
  }
  EXPECT_GT(Refused, 0U);
  EXPECT_LT(Refused, Rounds);
}

} // namespace
