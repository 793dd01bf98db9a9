//===- SearchBudget.cpp - How much work a search may do -------------------===//
//
// Every figure here trades compile time for modelled cycles, and was tuned on
// the corpus. docs/results.md gives both for each effort.
//
//===----------------------------------------------------------------------===//

#include "coexec/Schedule/Search/SearchBudget.h"
#include "coexec/Support/Assert.h"
#include <algorithm>
#include <cmath>

namespace coexec {
namespace {

struct EffortLimits {
  unsigned StepsPerNode;
  unsigned RefinementStepsPerNode;
  unsigned Policies;
  unsigned Finalists;
};

EffortLimits limitsOf(Effort Level) {
  if (Level == Effort::Fast)
    return {4'000, 4'000, 1, 1};
  if (Level == Effort::Max)
    return {36'000, 9'000, 5, 2};
  return {12'000, 3'000, 3, 1};
}

} // namespace

// A longer search gains less and less, so the square root moves some of the
// steps from the hottest region to the others.
SearchBudget::SearchBudget(Effort Level, double Share)
    : Level(Level), Scale(std::sqrt(Share)),
      StepsPerNode(limitsOf(Level).StepsPerNode) {
  COEXEC_ASSERT(Share >= 0 && Share <= 1, "a share is a fraction");
}

SearchBudget SearchBudget::forRefinement() const {
  SearchBudget Result = *this;
  Result.StepsPerNode = limitsOf(Level).RefinementStepsPerNode;
  return Result;
}

SearchBudget SearchBudget::inProportionTo(double Instructions) const {
  const double NodesPerInstruction = Level == Effort::Fast ? 0.5 : 0.25;
  SearchBudget Result = *this;
  if (Level != Effort::Max)
    Result.MaxNodes = Instructions * NodesPerInstruction;
  return Result;
}

SearchBudget SearchBudget::part(double Fraction) const {
  COEXEC_ASSERT(Fraction >= 0 && Fraction <= 1, "a part is a fraction");
  SearchBudget Result = *this;
  Result.Scale *= Fraction;
  Result.MaxNodes *= Fraction;
  return Result;
}

uint64_t SearchBudget::steps(unsigned NumNodes) const {
  // A small region is cheap to search well, so each gets some extra nodes'
  // worth.
  constexpr double ExtraNodes = 150;
  // Beyond this size the budget grows as a square root, to bound compile time.
  constexpr double LargeRegion = 1200;
  const double Size =
      std::min<double>(NumNodes, std::sqrt(LargeRegion * NumNodes));
  return static_cast<uint64_t>(std::min(Scale * (Size + ExtraNodes), MaxNodes) *
                               StepsPerNode);
}

unsigned SearchBudget::policies() const { return limitsOf(Level).Policies; }
unsigned SearchBudget::finalists() const { return limitsOf(Level).Finalists; }

} // namespace coexec
