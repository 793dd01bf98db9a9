//===- PlanList.cpp - Which plans are tried, and when ---------------------===//

#include "coexec/Plugin/Driver/PlanList.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace coexec {
namespace {

/// Plans of one family differ only in how they search and what they transform.
bool areOneFamily(const Plan &A, const Plan &B) {
  const auto Key = [](const Plan &P) {
    return std::tie(P.BeforeAllocation, P.AfterAllocation, P.StockStrategy,
                    P.Hints);
  };
  return Key(A) == Key(B);
}

SmallVector<const Attempt *> familyOf(const Plan &P, const Choice &SoFar) {
  SmallVector<const Attempt *> Family;
  for (const Attempt &A : SoFar.Attempts)
    if (areOneFamily(A.Tried, P))
      Family.push_back(&A);
  return Family;
}

bool familyLeads(const Plan &P, const Choice &SoFar) {
  return areOneFamily(SoFar.best().Tried, P);
}

// The conditions of the list.

bool ifItsStrategyLeads(Plan &P, const Choice &SoFar, const Heuristics &) {
  return P.StockStrategy.empty() ||
         P.StockStrategy == SoFar.best().Tried.StockStrategy;
}

bool forLosingOccupancy(Plan &P, const Choice &SoFar,
                        const Heuristics &Constants) {
  for (const Attempt *A : familyOf(P, SoFar))
    if (A->LosingWaves)
      P.SearchedWaves = A->LosingWaves;
  return Constants.TriesOtherOccupancy && P.SearchedWaves &&
         !familyLeads(P, SoFar);
}

/// A software pipeline has a long prologue, which a loop may be too short for.
bool withoutFailedPipeline(Plan &P, const Choice &SoFar,
                           const Heuristics &Constants) {
  const Plan &Last = SoFar.Attempts.back().Tried;
  P.SearchedWaves = Last.SearchedWaves;
  P.MayPipeline = false;
  return Constants.TriesFewerTransforms && areOneFamily(Last, P) &&
         !familyLeads(P, SoFar) &&
         any_of(Last.Regions.front(),
                [](const RegionPlan &R) { return R.Choice.LoadsAhead; });
}

bool withoutFailedTransforms(Plan &P, const Choice &SoFar,
                             const Heuristics &Constants) {
  const auto Failed = familyOf(P, SoFar);
  if (!Constants.TriesFewerTransforms || Failed.empty() ||
      familyLeads(P, SoFar))
    return false;
  P.SearchedWaves = Failed.back()->Tried.SearchedWaves;
  const size_t All = P.Transforms.size();
  erase_if(P.Transforms, [&](const Transform *T) {
    return any_of(Failed, [&](const Attempt *A) { return A->Tried.uses(T); });
  });
  return P.Transforms.size() != All;
}

bool ifItsFamilyWasTried(Plan &P, const Choice &SoFar, const Heuristics &) {
  const auto Family = familyOf(P, SoFar);
  if (!Family.empty())
    P.SearchedWaves = Family.back()->Tried.SearchedWaves;
  return !Family.empty();
}

bool unlessASearchLeads(Plan &, const Choice &SoFar,
                        const Heuristics &Constants) {
  return (Constants.TriesPostRaOnly || SoFar.Attempts.size() == 1) &&
         !SoFar.best().Tried.BeforeAllocation;
}

SmallSetVector<StringRef, 3> otherStrategies(const Settings &Asked) {
  SmallSetVector<StringRef, 3> Strategies;
  if (!Asked.AlsoTry.empty())
    Strategies.insert(Asked.AlsoTry);
  if (Asked.Level == Effort::Max)
    Strategies.insert_range(
        ArrayRef<StringRef>{"max-ilp", "max-memory-clause"});
  return Strategies;
}

} // namespace

std::vector<ListedPlan> listSearches(const Latitude &Open,
                                     const Settings &Asked, Overruled Hints,
                                     StringRef Strategy) {
  Plan Search;
  Search.Start = Open.Start;
  Search.BeforeAllocation = true;
  Search.AfterAllocation = Open.MayOrderAfterAllocation;
  Search.StockStrategy = Strategy;
  Search.Hints = Hints;
  Search.Level = Effort::Default;
  Search.Transforms = Open.Transforms;

  std::vector<ListedPlan> List{{Search, ifItsStrategyLeads},
                               {Search, forLosingOccupancy},
                               {Search, withoutFailedPipeline},
                               {Search, withoutFailedTransforms}};
  if (Asked.Level != Effort::Max)
    return List;
  // A search ends in one of many local optima, and allocation can undo what it
  // wins. So several compete as final code.
  Search.Level = Effort::Max;
  for (Search.Seed = 1; Search.Seed <= Asked.Constants.Restarts; ++Search.Seed)
    List.push_back({Search, ifItsFamilyWasTried});
  return List;
}

std::vector<ListedPlan> listPlans(const Latitude &Open, const Settings &Asked) {
  const Overruled Hints = hintsOverruledBy(Asked);
  std::vector<ListedPlan> List;
  if (Open.MayOrderBeforeAllocation) {
    List = listSearches(Open, Asked, Hints);
    for (const StringRef Strategy : otherStrategies(Asked)) {
      Plan Alone;
      Alone.Start = Open.Start;
      Alone.StockStrategy = Strategy;
      Alone.Transforms = Open.Needed;
      List.push_back({Alone});
      append_range(List, listSearches(Open, Asked, Hints, Strategy));
    }
  }
  if (Open.MayOrderAfterAllocation) {
    Plan Late;
    Late.Start = Open.Start;
    Late.AfterAllocation = true;
    Late.Hints = Hints;
    Late.Transforms = Open.Transforms;
    List.push_back({Late, unlessASearchLeads});
    List.push_back({Late, forLosingOccupancy});
  }
  if (Open.HasCostlyHints && !Asked.OverruleHints.has_value())
    append_range(List, listSearches(Open, Asked, Overruled::SpeedHints));
  return List;
}

} // namespace coexec
