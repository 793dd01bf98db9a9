//===- Planner.cpp - Searches for a change to each region -----------------===//

#include "coexec/Plugin/Driver/Planner.h"
#include "coexec/Code/HotPath.h"
#include "coexec/LlvmVersions.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

/// How many instructions of \p Where are likely to run.
double weightOf(const MachineRegion &Where, const Heuristics &Constants) {
  const std::vector<MachineInstr *> Code = Where.instructions();
  // A rare block runs about as often as the code around its loop.
  const auto Rare =
      static_cast<double>(count_if(Code, [&](const MachineInstr *MI) {
        return MI && is_contained(Where.RareBlocks, MI->getParent());
      }));
  return (static_cast<double>(Code.size()) - Rare + Rare / NominalTrips) *
         std::pow(NominalTrips,
                  std::min(Where.LoopDepth, Constants.MaxLoopDepth)) *
         (Where.hasMatrixWork() ? 1 : Constants.WeightWithoutMatrixWork);
}

/// Debug information must not change the code.
double sizeOf(const MachineFunction &MF) {
  return compat::sumOf(map_range(MF, [](const MachineBasicBlock &MBB) {
    return static_cast<double>(
        count_if(MBB, std::not_fn(&MachineInstr::isDebugInstr)));
  }));
}

Pressure budgetOf(const Site &At, const Plan &Planned, unsigned Limit) {
  const auto SgprReserve = static_cast<int16_t>(At.Asked.Constants.SgprReserve);
  const auto Reserve = static_cast<int16_t>(Planned.Reserve);
  Pressure Budget = availableRegisters(At.MF, Limit);
  // Where half the file is AGPRs, the VGPRs bear half the reserve.
  const auto VgprReserve = static_cast<int16_t>(
      Budget.Vgprs < Budget.Vector ? Reserve * Budget.Vgprs / Budget.Vector
                                   : Reserve);
  Budget -= Pressure{VgprReserve, 0, Reserve, SgprReserve};
  if (At.Asked.RegisterBudget != 0)
    Budget.Vector =
        std::min(Budget.Vector, static_cast<int16_t>(At.Asked.RegisterBudget));
  return Budget;
}

/// A prologue or epilogue gains little from more registers, and its tuples
/// leave the most gaps. If it spilled, the guard would take registers from the
/// loop.
Pressure besideLoop(Pressure Budget, const Heuristics &Constants) {
  for (int16_t *Limit : {&Budget.Vgprs, &Budget.Vector})
    *Limit =
        static_cast<int16_t>(*Limit - *Limit / Constants.BesideLoopDivisor);
  return Budget;
}

} // namespace

RegionBuilder builderFor(const Site &Function, const Plan &Planned,
                         const Resources &Used) {
  return {Function.Isa,
          Function.Facts,
          {Function.MF, Function.Isa, Planned.Hints},
          Planned.SearchedWaves.value_or(Used.Waves),
          Function.Facts.Intervals
              ? budgetOf(Function, Planned, Used.RegisterLimit)
              : Pressure()};
}

Planner::Planner(const Site &Function, const Plan &Planned,
                 const Resources &Used, ArrayRef<MachineRegion> Regions)
    : Planned(Planned), Builder(builderFor(Function, Planned, Used)),
      FunctionSize(sizeOf(Function.MF)),
      HasMatrixLoop(any_of(Regions, [](const MachineRegion &Where) {
        return Where.IsLoop && Where.hasMatrixWork();
      })) {
  for (const MachineRegion &Where : Regions)
    Shares.push_back(weightOf(Where, Function.Asked.Constants));
  const double Total = compat::sumOf(Shares);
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
  if (Builder.Facts.Intervals && !Where.hasMatrixWork())
    return "it has no matrix work";
  return "";
}

size_t Planner::rankOf(size_t Index) const {
  return count_if(seq(Shares.size()), [&](size_t Other) {
    return std::pair(Shares[Other], Index) > std::pair(Shares[Index], Other);
  });
}

RegionPlan Planner::plan(const Site &At, size_t Index) const {
  RegionPlan Result;
  Result.Fingerprint = fingerprintOf(At.Where->instructions());
  Result.WhyLeftAlone = findObstacle(*At.Where);
  if (!Result.WhyLeftAlone.empty())
    return Result;

  const Heuristics &Constants = At.Asked.Constants;
  Region R = Builder.build(*At.Where, At.Boundary);
  if (!R.IsLoop && HasMatrixLoop)
    R.Budget = besideLoop(R.Budget, Constants);
  if (!At.Asked.DumpDirectory.empty())
    Result.Dump = R;
  raw_string_ostream Trace(Result.Trace);
  SearchOptions Options;
  Options.Budget = SearchBudget(Planned.Level.value_or(At.Asked.Level),
                                Shares[Index], Constants)
                       .inProportionTo(Shares[Index] * FunctionSize);
  if (R.Allocated && Planned.BeforeAllocation)
    Options.Budget = Options.Budget.forRefinement();
  Options.Constants = &Constants;
  Options.Seed = Planned.Seed;
  Options.MayPipeline = Planned.MayPipeline;
  Options.OnlyOrdering = At.Asked.Ordering;
  Options.Trace = At.Asked.Trace ? &Trace : nullptr;

  const size_t Rank = rankOf(Index);
  std::optional<RegionProposal> Proposal;
  for (const Transform *T : Planned.Transforms) {
    Proposal = T->proposeForRegion(At, {Builder, R, Options, Rank});
    if (Proposal) {
      Result.ProposedBy = Proposal->Edit ? T : nullptr;
      break;
    }
  }
  if (!Proposal)
    Proposal = {findOrder(R, Options), nullptr};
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
