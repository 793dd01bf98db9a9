//===- SearchBudget.cpp - How much work a search may do -------------------===//

#include "coexec/Schedule/Search/SearchBudget.h"
#include "coexec/Support/Assert.h"
#include <algorithm>
#include <cmath>

namespace coexec {

static unsigned atEffort(Effort Level, unsigned Steps) {
  if (Level == Effort::Fast)
    return Steps / 3;
  return Level == Effort::Max ? 3 * Steps : Steps;
}

// A longer search gains less and less, so the square root moves some of the
// steps from the hottest region to the others.
SearchBudget::SearchBudget(Effort Level, double Share,
                           const Heuristics &Constants)
    : Constants(&Constants), Level(Level), Scale(std::sqrt(Share)),
      StepsPerNode(atEffort(Level, Constants.StepsPerNode)) {
  COEXEC_ASSERT(Share >= 0 && Share <= 1, "a share is a fraction");
}

SearchBudget SearchBudget::forRefinement() const {
  SearchBudget Result = *this;
  Result.StepsPerNode = atEffort(Level, Constants->RefinementStepsPerNode);
  return Result;
}

SearchBudget SearchBudget::inProportionTo(double Instructions) const {
  const double NodesPerInstruction =
      (Level == Effort::Fast ? 2 : 1) * Constants->NodesPerInstruction;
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
  const double Size =
      std::min<double>(NumNodes, std::sqrt(Constants->LargeRegion * NumNodes));
  return static_cast<uint64_t>(
      std::min(Scale * (Size + Constants->ExtraNodes), MaxNodes) *
      StepsPerNode);
}

unsigned SearchBudget::policies() const {
  return Level == Effort::Fast
             ? 1
             : 1 + (Level == Effort::Max ? 2 : 1) * Constants->RandomPolicies;
}

unsigned SearchBudget::finalists() const {
  return Level == Effort::Max ? 2 : 1;
}

} // namespace coexec
