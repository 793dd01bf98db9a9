//===- Applier.cpp - Carries out a plan on a function ---------------------===//

#include "coexec/Plugin/Driver/Applier.h"
#include "coexec/Plugin/Allocation/Packing.h"
#include "coexec/Plugin/Constraints/AccessOrder.h"
#include "coexec/Plugin/Driver/Planner.h"
#include "coexec/Plugin/Lowering/DebugValues.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Verification.h"
#include "coexec/Support/Assert.h"

using namespace llvm;

namespace coexec {

void Applier::prepare(MachineFunction &MF) {
  if (Planned.reordersBeforeAllocation() && !Planned.Unscheduled)
    Planned.Unscheduled = recordSource(MF);
  if (!Planned.StockStrategy.empty())
    Strategy.emplace(MF.getFunction(), StrategyName, Planned.StockStrategy);
}

void Applier::preparePostRA(MachineFunction &MF) {
  if (Planned.reordersBeforeAllocation())
    Pinned.emplace(MF);
}

bool Applier::run(Stage When, MachineFunction &MF, const Analyses &Facts) {
  COEXEC_ASSERT((When == Stage::BeforeAllocation) ==
                    (Facts.Intervals != nullptr),
                "only the pre-RA stage has live intervals");
  Strategy.reset();
  Cap.reset();
  AgprShare.reset();
  Pinned.reset();
  // A plan that starts earlier has had its numbers since before stock's
  // scheduler.
  if (When == Stage::AfterAllocation && When == Planned.Start &&
      Planned.IsCompared)
    numberAccesses(MF);
  if (Planned.keepsStockOrder())
    return false;

  if (When == Stage::AfterAllocation)
    Owed.begin(recordSource(MF, [&](const MachineBasicBlock &MBB) {
      return Planned.knowsIterations(When, Facts.Loops.getLoopDepth(&MBB) != 0);
    }));
  else if (Planned.Start == When)
    Owed.begin(Planned.Unscheduled ? Planned.Unscheduled : recordSource(MF));
  const bool Changed = transform(When, MF, Facts);
  AwaitsMasks = When == Stage::BeforeAllocation && Planned.Start == When &&
                validate::hasImplicitMasks(MF);
  if (When == Stage::AfterAllocation || AwaitsMasks)
    Owed.end(MF);
  return Changed;
}

void Applier::allocate(MachineFunction &MF, LiveIntervals &LIS,
                       LiveRegMatrix &Matrix) const {
  if (Planned.BeforeAllocation && Asked.Constants.PacksRegisters)
    packRegisters(MF, LIS, Matrix, Asked.Constants);
}

void Applier::noteMasks(const MachineFunction &MF) {
  if (std::exchange(AwaitsMasks, false))
    Owed.begin(recordSource(MF));
}

bool Applier::transform(Stage When, MachineFunction &MF,
                        const Analyses &Facts) {
  const Checker Judge(MF, Facts.Aliases, Planned.Hints);
  const Site Function{MF,
                      Isa,
                      Facts,
                      Asked,
                      Judge,
                      Planned.Hints,
                      Planned.Stock.value_or(Resources()),
                      Planned.AssumesRestrict};
  bool Changed = false;
  if (When == Stage::BeforeAllocation && Planned.reordersBeforeAllocation()) {
    Changed = dropDebugValuesOfWholeWaveCode(MF);
    Changed |= restoreSourceOrder(builderFor(Function, Planned, Function.Stock),
                                  Judge, MF);
  }
  Changed |= When == Planned.Start && transformFunction(Function);
  Changed |= Planned.covers(When) && transformRegions(When, Function);
  HasChanged |= Changed;
  return Changed;
}

bool Applier::checkAndApply(const Transform &By,
                            const std::unique_ptr<Change> &Edit,
                            const Site &At) {
  if (!Edit)
    return false;
  if (const std::optional<Violation> Found = Edit->check(At)) {
    Events.onCheckFailed(At.MF.getFunction(), "the checker rejected " +
                                                  By.Is.Label + ", since " +
                                                  Found->describe());
    return false;
  }
  Edit->apply(At);
  Events.onFunctionChanged(At.MF, By, *Edit);
  return true;
}

bool Applier::transformFunction(const Site &At) {
  Planned.Applied.clear();
  for (const Transform *T : Planned.Transforms) {
    // Only a search before allocation can make use of these.
    if (T->Is.Droppable && !Planned.BeforeAllocation)
      continue;
    const std::unique_ptr<Change> Edit = T->proposeForFunction(At);
    if (!checkAndApply(*T, Edit, At))
      continue;
    Planned.Applied.push_back(T);
    Planned.HasMixedIterations |= Edit->mixesIterations();
  }
  forbidMerging(At.MF);
  return !Planned.Applied.empty();
}

bool Applier::transformRegions(Stage When, const Site &Function) {
  Resources Used = Function.Stock;
  if (When == Stage::BeforeAllocation) {
    llvm::Function &F = Function.MF.getFunction();
    Cap.emplace(F, RegisterCapName,
                registerCapOf(F, Isa.gpu(), Used.RegisterLimit));
    if (const std::optional<unsigned> Agprs = agprShareOf(F, Isa.gpu(), Used))
      AgprShare.emplace(F, AgprShareName, std::to_string(*Agprs));
  } else {
    Used = resourcesOf(Function.MF, Isa, Asked, Planned.Called);
    if (Planned.Stock && !fitsAsWell(Used, *Planned.Stock))
      return false; // No order will make the guard take this plan for speed.
  }
  const std::vector<MachineRegion> Regions =
      findRegions(Function.MF, Function.Facts.Loops);
  // The real compile only replays what its trial found.
  std::optional<Planner> Search;
  if (!Planned.FinalFingerprint)
    Search.emplace(Function, Planned, Used, Regions);
  std::vector<RegionPlan> &Plans = Planned.regions(When);
  Plans.resize(Regions.size());
  bool Changed = false;
  for (const auto &[Index, Where, Chosen] : enumerate(Regions, Plans)) {
    Site At = Function;
    At.Where = &Where;
    At.Boundary.IsKnown = Planned.knowsIterations(When, Where.LoopDepth != 0);
    if (Chosen.Fingerprint == 0 && Search)
      Chosen = Search->plan(At, Index);
    const std::string WhyLeftAlone = carryOut(Chosen, At);
    Events.onRegionDone(At, Index, Chosen, WhyLeftAlone);
    Changed |= WhyLeftAlone.empty();
  }
  if (When == Stage::BeforeAllocation)
    for (const Transform *T : Planned.Transforms)
      T->cleanUpBeforeAllocation(Function);
  return transformScheduledLoops(When, Function, Used) || Changed;
}

bool Applier::transformScheduledLoops(Stage When, const Site &Function,
                                      const Resources &Used) {
  const RegionBuilder Builder = builderFor(Function, Planned, Used);
  bool Changed = false;
  for (const MachineRegion &Where :
       findRegions(Function.MF, Function.Facts.Loops)) {
    if (!Where.IsLoop || !Where.hasMatrixWork() ||
        Where.instructions().size() > MaxRegionSize)
      continue;
    Site At = Function;
    At.Where = &Where;
    for (const Transform *T : Planned.Transforms)
      if (T->Is.ForScheduledLoops == When)
        Changed |=
            checkAndApply(*T, T->proposeForScheduledLoop(At, Builder), At);
  }
  return Changed;
}

std::string Applier::carryOut(const RegionPlan &Chosen, const Site &At) {
  if (Chosen.Fingerprint != fingerprintOf(At.Where->instructions()))
    return "it differs from the region that the trial compile saw";
  COEXEC_ASSERT(!Chosen.Edit != Chosen.WhyLeftAlone.empty(),
                "a region has either a change or a reason for none");
  if (!Chosen.Edit)
    return Chosen.WhyLeftAlone;
  if (const std::optional<Violation> Found = Chosen.Edit->check(At)) {
    std::string Reason =
        "the checker rejected its new order: " + Found->describe();
    Events.onCheckFailed(At.MF.getFunction(),
                         "a region keeps its order, since " + Reason);
    return Reason;
  }
  Chosen.Edit->apply(At);
  return "";
}

void Applier::prove(const MachineFunction &MF, AAResults &Aliases) const {
  const Function &F = MF.getFunction();
  if (Planned.FinalFingerprint == fingerprintOf(MF))
    return;
  if (Planned.FinalFingerprint)
    Events.onCheckFailed(F, "its code differs from that of its trial compile, "
                            "so it may be slower than stock's");
  if (const std::string Why = Owed.check(Aliases); !Why.empty())
    fail(F, "its code is not proven to do the same, since " + Why);
}

void Applier::verify(const MachineFunction &MF, AAResults &Aliases) const {
  const Function &F = MF.getFunction();
  const std::string Fault =
      FinalFunction(MF, Isa.gpu(), Aliases).findFault(Planned.StockCode.get());
  if (Fault.empty())
    return;
  if (HasChanged)
    fail(F, "the verifier rejects its final code, since " + Fault);
  else
    Events.onCheckFailed(
        F, "LLVM's own code has a fault that we cannot repair: " + Fault);
}

} // namespace coexec
