//===- Choice.cpp - Which plans the guard tries, and in what order --------===//

#include "coexec/Plugin/Driver/Choice.h"
#include "coexec/Plugin/Constraints/Conventions.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/TargetPassConfig.h"

using namespace llvm;

namespace coexec {
namespace {

Overruled hintsAskedFor(const Settings &Asked) {
  return Asked.OverruleHints == true ? Overruled::AllHints : Overruled::Nothing;
}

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

/// Makes stock's code the chosen plan, which the others have to beat.
std::optional<Outcome> compileStock(Stage When, const Subject &Function,
                                    Verdict &Result) {
  Plan Unchanged;
  Unchanged.Start = When;
  std::optional<Outcome> Stock = runTrial(Function, Unchanged);
  if (!Stock) {
    Result.Restriction = "the trial compile failed";
    return std::nullopt;
  }
  Result.Stock = Result.Ours = Stock;
  Result.Chosen = std::move(Unchanged);
  return Stock;
}

/// Each of LLVM's other strategies costs a compile. They can only win where
/// much is left to win, and do where our search has gained little, or where the
/// default strategy has failed badly.
bool mayLoseToOtherStrategies(const Verdict &SoFar) {
  constexpr double MuchLeft = 1.25;
  constexpr double LittleGain = 1.15;
  constexpr double Failure = 4;
  if (!SoFar.Stock || !SoFar.Ours)
    return false;
  const double Bound = SoFar.Stock->boundCycles();
  const double Before = SoFar.Stock->loopCycles();
  const double After = SoFar.Ours->loopCycles();
  return After > MuchLeft * Bound &&
         (Before < LittleGain * After || Before > Failure * Bound);
}

void tryEarlyPlans(const Subject &Unscheduled, const Subject &Function,
                   const Conventions &Rules, const Outcome &Stock,
                   Verdict &Result) {
  const Settings &Asked = Function.Asked;
  const Overruled Hints = hintsAskedFor(Asked);
  Guard Plans(Function, Stock, Result);
  if (!Rules.freezesCode()) {
    Plans.tryBeforeAllocation(Hints);
    SetVector<StringRef> Strategies;
    if (!Asked.AlsoTry.empty())
      Strategies.insert(Asked.AlsoTry);
    if (Asked.Level == Effort::Max ||
        (!Plans.foundNothingToGain() && mayLoseToOtherStrategies(Result)))
      Strategies.insert_range(
          ArrayRef<StringRef>{"max-ilp", "max-memory-clause"});
    for (const StringRef Strategy : Strategies)
      withStockOrder(Unscheduled, Strategy, [&](const Subject &Reordered) {
        if (Guard Others(Reordered, Stock, Result); Others.tryStockStrategy())
          Others.tryBeforeAllocation(Hints);
      });
  }
  const bool Competes = !Asked.OverruleHints.has_value() &&
                        (Rules.freezesCode() ||
                         (!Asked.KeepLoops && hasNoUnrollHint(Function.MF)));
  if (!Result.Chosen.BeforeAllocation && !Plans.foundNothingToGain())
    Plans.tryAfterAllocationOnly(Stage::BeforeAllocation, Hints);
  if (Competes)
    Result.GainOverHints = Plans.tryOverruling(Overruled::SpeedHints);
}

} // namespace

bool choosePlan(Stage When, const Subject &Function, Verdict &Result) {
  MachineFunction &MF = Function.MF;
  const Overruled Hints = hintsAskedFor(Function.Asked);
  if (TargetPassConfig::hasLimitedCodeGenPipeline()) {
    // Reordering allocated code can cost neither scratch nor waves.
    Result.Restriction = "a partial pipeline allows no trial compiles";
    Result.Chosen.AfterAllocation = !forbidsPostRAScheduling(MF.getFunction());
    Result.Chosen.Hints = Hints;
    return true;
  }
  if (When == Stage::AfterAllocation) {
    if (const std::optional<Outcome> Stock =
            compileStock(When, Function, Result))
      Guard(Function, *Stock, Result).tryAfterAllocationOnly(When, Hints);
    return true;
  }
  const Conventions Rules(MF, Function.Isa, Hints);
  Result.Restriction = findRestriction(MF, Rules, Function.Asked);
  if (!Result.Restriction.empty())
    return false;
  numberAccesses(MF);
  bool IsFinal = false;
  withStockOrder(Function, "", [&](const Subject &Ordered) {
    const std::optional<Outcome> Stock = compileStock(When, Ordered, Result);
    if (!Stock)
      return;
    tryEarlyPlans(Function, Ordered, Rules, *Stock, Result);
    IsFinal = true;

    // This search's code never ships, so only a reader of remarks pays for it.
    if (!Function.Asked.OverruleHints.has_value() && wantsRemarks(MF) &&
        hasSchedulingBarrier(MF)) {
      Verdict Unbound = Result;
      Result.GainWithoutBarriers =
          Guard(Ordered, *Stock, Unbound).tryOverruling(Overruled::AllHints);
    }
  });
  return IsFinal;
}

} // namespace coexec
