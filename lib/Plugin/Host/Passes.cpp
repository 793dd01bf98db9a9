//===- Passes.cpp - Our places in LLVM's pipeline -------------------------===//

#include "coexec/Plugin/Host/Passes.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Driver/Applier.h"
#include "coexec/Plugin/Host/CallbackPass.h"
#include "coexec/Plugin/Host/PostRAGate.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/LiveStacks.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"

using namespace llvm;

namespace coexec {
namespace {

struct SharedState {
  Applier *applierFor(MachineFunction &MF) const {
    return MF.getFunction().hasOptNone() ? nullptr : Functions->applierFor(MF);
  }

  std::shared_ptr<Session> Functions;
  std::optional<PostRAGate> Gate;
  /// The hook of each of our passes that the pipeline has not been seen to
  /// hold.
  MapVector<const Pass *, StringRef> Unplaced;
  bool IsPartial = false;
};

Analyses analysesOf(Pass &P) {
  return {P.getAnalysis<MachineLoopInfoWrapperPass>().getLI(),
          P.getAnalysis<AAResultsWrapperPass>().getAAResults()};
}

// Both stages change the control flow, and update only what they preserve.

void declarePostRA(AnalysisUsage &Usage) {
  Usage.addRequired<MachineLoopInfoWrapperPass>();
  Usage.addRequired<AAResultsWrapperPass>();
  Usage.addPreserved<MachineLoopInfoWrapperPass>();
}

void declarePreRA(AnalysisUsage &Usage) {
  declarePostRA(Usage);
  Usage.addRequired<LiveIntervalsWrapperPass>();
  Usage.addRequired<MachineDominatorTreeWrapperPass>();
  Usage.addPreserved<LiveIntervalsWrapperPass>();
  Usage.addPreserved<MachineDominatorTreeWrapperPass>();
  Usage.addPreserved<SlotIndexesWrapperPass>();
}

/// A plan may choose the strategy of stock's scheduler, so it is chosen here.
bool decide(SharedState &State, MachineFunction &MF, Pass &P) {
  if (Applier *Ours = State.applierFor(MF)) {
    State.Functions->decide(
        Stage::BeforeAllocation,
        {MF, &P.getAnalysis<LiveIntervalsWrapperPass>().getLIS()},
        P.getAnalysis<AAResultsWrapperPass>().getAAResults());
    Ours->prepare(MF);
  }
  return false;
}

bool schedulePreRA(SharedState &State, MachineFunction &MF, Pass &P) {
  Analyses Facts = analysesOf(P);
  Facts.Intervals = &P.getAnalysis<LiveIntervalsWrapperPass>().getLIS();
  Facts.Dominators =
      &P.getAnalysis<MachineDominatorTreeWrapperPass>().getDomTree();
  Applier *Ours = State.applierFor(MF);
  return Ours && Ours->run(Stage::BeforeAllocation, MF, Facts);
}

template <void (Applier::*Note)(const MachineFunction &)>
bool note(SharedState &State, MachineFunction &MF, Pass &) {
  if (Applier *Ours = State.applierFor(MF))
    (Ours->*Note)(MF);
  return false;
}

bool allocate(SharedState &State, MachineFunction &MF, Pass &P) {
  if (const Applier *Ours = State.applierFor(MF))
    Ours->allocate(MF, P.getAnalysis<LiveIntervalsWrapperPass>().getLIS(),
                   P.getAnalysis<LiveRegMatrixWrapperLegacy>().getLRM());
  return false;
}

bool preparePostRA(SharedState &State, MachineFunction &MF, Pass &) {
  Applier *Ours = State.applierFor(MF);
  if (forbidsPostRAScheduling(MF.getFunction()) ||
      (Ours && Ours->replacesStockPostRA()))
    State.Gate.emplace(MF.getFunction().getContext());
  else if (Ours)
    Ours->preparePostRA(MF);
  return false;
}

bool schedulePostRA(SharedState &State, MachineFunction &MF, Pass &P) {
  if (State.Gate && !State.Gate->wasAsked())
    reportFatalUsageError("coexec: this LLVM's post-RA scheduler cannot be "
                          "turned off for one function");
  State.Gate.reset();
  Applier *Ours = State.applierFor(MF);
  if (!Ours)
    return false;
  State.Functions->decide(Stage::AfterAllocation, {MF}, analysesOf(P).Aliases);
  return Ours->run(Stage::AfterAllocation, MF, analysesOf(P));
}

bool repair(const Repair &Mend, SharedState &State, MachineFunction &MF,
            Pass &P) {
  Applier *Ours = State.applierFor(MF);
  if (!Ours || Ours->skips(Mend))
    return false;
  RepairContext &Context = Ours->repairs();
  Context.Aliases = &P.getAnalysis<AAResultsWrapperPass>().getAAResults();
  auto *Intervals = P.getAnalysisIfAvailable<LiveIntervalsWrapperPass>();
  auto *Slots = P.getAnalysisIfAvailable<LiveStacksWrapperLegacy>();
  Context.Intervals = Intervals ? &Intervals->getLIS() : nullptr;
  Context.Slots = Slots ? &Slots->getLS() : nullptr;
  Mend.Run(MF, Context);
  return true;
}

bool finish(SharedState &State, MachineFunction &MF, Pass &P) {
  if (!MF.getFunction().hasOptNone())
    State.Functions->finish(MF, analysesOf(P));
  return false;
}

/// Runs first, but only once the whole pipeline has been built.
void checkHooks(const SharedState &State, Module &M) {
  if (State.Unplaced.empty() || State.IsPartial)
    return;
  for (const Function &F : compat::definitionsOf(M))
    if ((isSelected(F) || asksForRepair(F)) && !F.hasOptNone())
      fail(F, "the pipeline lacks the pass '" + State.Unplaced.front().second +
                  "', which the plugin has to follow");
}

} // namespace

std::unique_ptr<Pass> insertPasses(TargetPassConfig &Config,
                                   const std::shared_ptr<Session> &Shared) {
  const auto State = std::make_shared<SharedState>();
  State->Functions = Shared;
  State->IsPartial = Config.hasLimitedCodeGenPipeline();
  const auto Follow = [&](StringRef Hook, StringRef Name,
                          CallbackPass::Declaration Declare, auto Run) {
    const PassInfo *Info = compat::findPass(Hook);
    if (!Info)
      reportFatalUsageError("coexec: this LLVM has no pass '" + Hook +
                            "', which the plugin has to follow");
    auto *Ours =
        new CallbackPass(Name, Declare, [=](MachineFunction &MF, Pass &P) {
          return Run(*State, MF, P);
        });
    State->Unplaced[Ours] = Hook;
    Ours->WhenPlaced = [=] { State->Unplaced.erase(Ours); };
    Config.insertPass(Info->getTypeInfo(), Ours);
  };
  Follow("rename-independent-subregs", "CoExec guard",
         needs<LiveIntervalsWrapperPass, AAResultsWrapperPass>, decide);
  Follow("machine-scheduler", "CoExec pre-RA scheduler", declarePreRA,
         schedulePreRA);
  Follow("si-wqm", "CoExec masks", needs<>, note<&Applier::noteMasks>);
  Follow("si-fix-vgpr-copies", "CoExec allocation", needs<>,
         note<&Applier::noteAllocation>);
  Follow("si-post-ra-bundler", "CoExec post-RA gate", needs<>, preparePostRA);
  Follow("postmisched", "CoExec post-RA scheduler", declarePostRA,
         schedulePostRA);
  for (const Repair &Mend : allRepairs())
    Follow(Mend.Hook, "CoExec repair", needs<AAResultsWrapperPass>,
           std::bind_front(repair, Mend));
  Follow("amdgpu-reserve-wwm-regs", "CoExec allocator",
         needs<LiveIntervalsWrapperPass, LiveRegMatrixWrapperLegacy>, allocate);
  Follow("amdgpu-preload-kern-arg-prolog", "CoExec verifier",
         needs<MachineLoopInfoWrapperPass, AAResultsWrapperPass>, finish);
  return std::make_unique<ModuleCallbackPass>(
      "CoExec hook check", [=](Module &M) { checkHooks(*State, M); });
}

} // namespace coexec
