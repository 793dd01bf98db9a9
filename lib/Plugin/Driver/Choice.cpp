//===- Choice.cpp - Runs the guard on a real function ---------------------===//

#include "coexec/Plugin/Driver/Choice.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Constraints/Conventions.h"
#include "coexec/Plugin/Driver/Assessor.h"
#include "coexec/Plugin/Driver/PlanList.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "coexec/Plugin/Options/UnwrittenArguments.h"
#include "coexec/Plugin/Transforms/Memory/WorkgroupEvents.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/TargetPassConfig.h"

using namespace llvm;

namespace coexec {
namespace {

/// Why the order before allocation has to stay as it is; empty if it need not.
std::string findRestriction(const MachineFunction &MF, const Conventions &Rules,
                            const Settings &Asked) {
  if (Asked.Level == Effort::Fast)
    return "fast effort schedules only after allocation";
  if (!isKernel(MF))
    return "other registers could make its callers spill";
  if (const MachineInstr *Asm = Rules.opaqueAssembly())
    return "the statement " + quoteStatement(*Asm) + " " + whyOpaque(*Asm) +
           ", so it may rely on stock's registers and distances";
  if (Rules.freezesCode() && Asked.OverruleHints == false)
    return "sched_group_barrier and iglp_opt need stock's schedulers";
  return "";
}

bool hasSchedulingBarrier(const MachineFunction &MF) {
  return any_of(MF, [](const MachineBasicBlock &MBB) {
    return any_of(MBB, [](const MachineInstr &MI) {
      return is(MI, OpcodeTrait::SchedulingBarrier);
    });
  });
}

/// Whether a loop has both a store and a load that __restrict would free.
bool mayLackRestrict(MachineFunction &MF) {
  MachineDominatorTree Dominators(MF);
  const MachineLoopInfo Loops(Dominators);
  SmallPtrSet<const MachineLoop *, 4> Storing;
  for (MachineBasicBlock &MBB : MF)
    if (Loops.getLoopFor(&MBB) && any_of(MBB, isWrite))
      Storing.insert(Loops.getLoopFor(&MBB));
  return any_of(findLoadsThatLackRestrict(MF), [&](const MachineInstr *Load) {
    return Storing.contains(Loops.getLoopFor(Load->getParent()));
  });
}

std::optional<double> findGainWithRestrict(std::vector<ListedPlan> Searches,
                                           TrialFunction Try,
                                           const Settings &Asked,
                                           Choice SoFar) {
  const std::optional<double> Before =
      SoFar.best().Result->Judged->AgainstStock.Gain;
  SoFar.Attempts.resize(1);
  for (auto &[Listed, Condition] : Searches)
    Listed.AssumesRestrict = true;
  tryPlans(Searches, Try, Asked, SoFar);
  const std::optional<double> After =
      SoFar.best().Result->Judged->AgainstStock.Gain;
  if (!Before || !After || *After < *Before * Asked.Constants.GainToOverrule)
    return std::nullopt;
  return *After / *Before;
}

/// Returns whether stock's code compiled. Before allocation, \p Ordered is
/// \p Function as stock's scheduler leaves it.
bool runGuard(const Subject &Function, const Subject &Ordered,
              const Latitude &Open, Choice &Result) {
  const Settings &Asked = Function.Asked;
  Assessor Trials(Function);
  const auto Try = [&](Plan &Tried) {
    if (Tried.StockStrategy.empty())
      return Trials.assess(Ordered, Tried);
    std::optional<Assessment> Found;
    withStockOrder(Function, Tried.StockStrategy, [&](const Subject &Other) {
      Found = Trials.assess(Other, Tried);
    });
    return Found;
  };
  Plan Unchanged;
  Unchanged.Start = Open.Start;
  const std::optional<Assessment> Stock = Try(Unchanged);
  if (!Stock) {
    Result.Restriction = "the trial compile failed";
    return false;
  }
  Result.Attempts = {{std::move(Unchanged), Stock}};
  tryPlans(listPlans(Open, Asked), Try, Asked, Result);

  // These searches' code never ships, so only a reader of remarks pays for
  // them.
  if (Open.MayOrderBeforeAllocation && wantsRemarks(Function.MF) &&
      mayLackRestrict(Function.MF))
    Result.GainWithRestrict = findGainWithRestrict(
        listSearches(Open, Asked, hintsOverruledBy(Asked)), Try, Asked, Result);
  if (Open.Start == Stage::BeforeAllocation &&
      !Asked.OverruleHints.has_value() && wantsRemarks(Function.MF) &&
      hasSchedulingBarrier(Function.MF)) {
    Choice Unbound = Result;
    tryPlans(listSearches(Open, Asked, Overruled::AllHints), Try, Asked,
             Unbound);
    if (Unbound.best().Tried.Hints == Overruled::AllHints)
      Result.GainWithoutBarriers = Unbound.best().GainOverHints;
  }
  return true;
}

} // namespace

bool choosePlan(Stage When, const Subject &Function, Choice &Result) {
  MachineFunction &MF = Function.MF;
  const Settings &Asked = Function.Asked;
  Latitude Open{.Start = When,
                .MayOrderBeforeAllocation = false,
                .MayOrderAfterAllocation =
                    !forbidsPostRAScheduling(MF.getFunction()),
                .Transforms = allowedTransforms(Asked)};
  for (const Transform *T : allTransforms()) {
    if (!T->isNeededBy(MF))
      continue;
    if (!T->isAllowed(Asked)) {
      Result.Restriction =
          ("no other order is safe without " + T->Is.Name).str();
      return true;
    }
    Open.Needed.push_back(T);
  }
  if (compat::hasLimitedPipeline(MF.getTarget())) {
    // Reordering allocated code can cost neither scratch nor waves.
    Result.Restriction = "a partial pipeline allows no trial compiles";
    Plan &Untried = Result.Attempts.front().Tried;
    Untried.AfterAllocation = Open.MayOrderAfterAllocation;
    Untried.Transforms = Open.Needed;
    Untried.Hints = hintsOverruledBy(Asked);
    return true;
  }
  if (When == Stage::AfterAllocation) {
    runGuard(Function, Function, Open, Result);
    return true;
  }
  const Conventions Rules(MF, Function.Isa, hintsOverruledBy(Asked));
  Result.Restriction = findRestriction(MF, Rules, Asked);
  if (!Result.Restriction.empty())
    return false;
  Open.MayOrderBeforeAllocation = !Rules.freezesCode();
  Open.HasCostlyHints =
      Rules.freezesCode() || any_of(Open.Transforms, [&](const Transform *T) {
        return T->isHeldBackByHint(MF, *Function.From.Intervals, Asked);
      });
  numberAccesses(MF);
  bool IsFinal = false;
  withStockOrder(Function, "", [&](const Subject &Ordered) {
    IsFinal = runGuard(Function, Ordered, Open, Result);
  });
  return IsFinal;
}

} // namespace coexec
