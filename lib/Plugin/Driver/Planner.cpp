//===- Planner.cpp - Searches for a change to each region -----------------===//

#include "coexec/Plugin/Driver/Planner.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Plugin/Driver/Outcome.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

bool hasMatrixWork(ArrayRef<MachineInstr *> Code) {
  return any_of(Code, [](const MachineInstr *MI) {
    return MI && isMatrixOpcode(opcodeName(*MI));
  });
}

/// How many instructions of \p Where are likely to run.
double weightOf(const MachineRegion &Where) {
  // Past this depth, one loop would take the whole budget.
  constexpr unsigned MaxDepth = 3;
  // With no matrix instruction to hide under, an order can win less.
  constexpr double WithoutMatrixWork = 0.25;
  const std::vector<MachineInstr *> Code = Where.instructions();
  // A rare block runs about as often as the code around its loop.
  const auto Rare =
      static_cast<double>(count_if(Code, [&](const MachineInstr *MI) {
        return MI && is_contained(Where.RareBlocks, MI->getParent());
      }));
  return (static_cast<double>(Code.size()) - Rare + Rare / NominalTrips) *
         std::pow(NominalTrips, std::min(Where.LoopDepth, MaxDepth)) *
         (hasMatrixWork(Code) ? 1 : WithoutMatrixWork);
}

Pressure budgetOf(const Site &At, const Plan &Planned, unsigned Waves) {
  // SGPR tuples are aligned to four, so allocation leaves gaps between them.
  constexpr int16_t SgprMargin = 8;
  const auto Margin = static_cast<int16_t>(Planned.Margin);
  Pressure Budget = availableRegisters(At.MF, At.Isa.gpu(), Waves) -
                    Pressure{Margin, 0, Margin, SgprMargin};
  if (At.Asked.RegisterBudget != 0)
    Budget.Vector =
        std::min(Budget.Vector, static_cast<int16_t>(At.Asked.RegisterBudget));
  return Budget;
}

} // namespace

Planner::Planner(const Site &Function, const Plan &Planned,
                 const Residency &Waves, ArrayRef<MachineRegion> Regions)
    : Planned(Planned),
      Builder{Function.Isa,
              Function.Facts,
              {Function.MF, Function.Isa, Function.Asked.OverruleHints},
              Waves,
              {}} {
  if (Function.Facts.Intervals)
    Builder.Budget = budgetOf(Function, Planned, Waves.waves());
  transform(Regions, std::back_inserter(Shares), weightOf);
  const double Total = sum_of(Shares);
  for (double &Share : Shares)
    Share /= Total;
}

std::string Planner::findObstacle(const MachineRegion &Where) const {
  const std::vector<MachineInstr *> Code = Where.instructions();
  const auto IsFixed = [&](const MachineInstr *MI) {
    return !MI || MI->isTerminator() || Builder.Rules.isFrozen(*MI);
  };
  if (const size_t Size = Code.size() - Where.Blocks.size();
      Size > MaxRegionSize)
    return formatv("its {0} instructions exceed the limit of {1}", Size,
                   MaxRegionSize);
  if (Builder.Rules.freezesCode() && all_of(Code, IsFixed))
    return "the author's hints or assembly decide its order";
  if (Builder.Facts.Intervals && !hasMatrixWork(Code))
    return "it has no matrix work";
  return "";
}

const Decision *Planner::resumable(size_t Index, uint64_t Fingerprint,
                                   const Transform *T) const {
  if (!Builder.Facts.Intervals || Index >= Planned.Earlier.size())
    return nullptr;
  const RegionPlan &Earlier = Planned.Earlier[Index];
  const bool Fits = Earlier.Fingerprint == Fingerprint &&
                    !Earlier.Choice.Nodes.empty() &&
                    (!Earlier.ProposedBy || Earlier.ProposedBy == T);
  return Fits ? &Earlier.Choice : nullptr;
}

RegionPlan Planner::plan(const Site &At, size_t Index) const {
  RegionPlan Result;
  Result.Fingerprint = fingerprintOf(At.Where->instructions());
  Result.WhyLeftAlone = findObstacle(*At.Where);
  if (!Result.WhyLeftAlone.empty())
    return Result;

  const Region R = Builder.build(*At.Where, At.Boundary);
  if (!At.Asked.DumpDirectory.empty())
    Result.Dump = R;
  raw_string_ostream Trace(Result.Trace);
  SearchOptions Options;
  Options.Budget =
      SearchBudget(Planned.Level.value_or(At.Asked.Level), Shares[Index]);
  if (R.Allocated && Planned.BeforeAllocation)
    Options.Budget = Options.Budget.forRefinement();
  Options.OnlyOrdering = At.Asked.Ordering;
  Options.Trace = At.Asked.Trace ? &Trace : nullptr;

  std::optional<RegionProposal> Proposal;
  for (const Transform *T : Planned.Transforms) {
    Options.Earlier = resumable(Index, Result.Fingerprint, T);
    Proposal = T->proposeForRegion(At, {Builder, R, Options});
    if (Proposal) {
      Result.ProposedBy = Proposal->Edit ? T : nullptr;
      break;
    }
  }
  if (!Proposal) {
    Options.Earlier = resumable(Index, Result.Fingerprint, nullptr);
    Proposal = {findOrder(R, Options), nullptr};
  }
  Result.Choice = std::move(Proposal->Choice);
  if (Proposal->Edit)
    Result.Edit = Proposal->Edit;
  else if (is_sorted(Result.Choice.Nodes))
    Result.WhyLeftAlone = "no order that we found is clearly better";
  else
    Result.Edit = makeReordering(Result.Choice.Nodes);
  return Result;
}

} // namespace coexec
