//===- Passes.cpp - Our places in LLVM's pipeline -------------------------===//

#include "coexec/Plugin/Host/Passes.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Driver/Applier.h"
#include "coexec/Plugin/Host/PostRAGate.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/LiveStacks.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

using namespace llvm;

namespace coexec {
namespace {

struct SharedState {
  std::shared_ptr<Session> Functions;
  PostRAGate Gate;
  /// The hook of each of our passes that the pipeline has not been seen to
  /// hold.
  MapVector<const Pass *, StringRef> Unplaced;
};

/// LLVM tells passes apart by a static ID, so each place is a class of its own.
enum Place : uint8_t {
  BeforeStockPreRA,
  BeforeAllocation,
  BeforeStockPostRA,
  AfterAllocation,
  AfterFaultyPass,
  Last
};

template <Place> class CoExecPass : public MachineFunctionPass {
public:
  explicit CoExecPass(std::shared_ptr<SharedState> State)
      : MachineFunctionPass(ID), State(std::move(State)) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  /// LLVM calls this as it adds the pass to a pipeline.
  void preparePassManager(PMStack &) override { State->Unplaced.erase(this); }

protected:
  SharedState &shared() const { return *State; }

  Applier *applierFor(MachineFunction &MF) {
    if (MF.getFunction().hasOptNone())
      return nullptr;
    return State->Functions->applierFor(MF);
  }

private:
  static inline char ID = 0;
  std::shared_ptr<SharedState> State;
};

template <Place Where> class SchedulePass final : public CoExecPass<Where> {
  using Base = CoExecPass<Where>;
  static constexpr bool IsEarly = Where == BeforeAllocation;
  static constexpr Stage When =
      IsEarly ? Stage::BeforeAllocation : Stage::AfterAllocation;

public:
  using Base::Base;

  StringRef getPassName() const override {
    return IsEarly ? "CoExec pre-RA scheduler" : "CoExec post-RA scheduler";
  }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineLoopInfoWrapperPass>();
    Usage.addRequired<AAResultsWrapperPass>();
    // Both stages change the control flow, and update only what they preserve.
    Usage.addPreserved<MachineLoopInfoWrapperPass>();
    if (IsEarly) {
      Usage.addRequired<LiveIntervalsWrapperPass>();
      Usage.addRequired<MachineDominatorTreeWrapperPass>();
      Usage.addPreserved<LiveIntervalsWrapperPass>();
      Usage.addPreserved<MachineDominatorTreeWrapperPass>();
      Usage.addPreserved<SlotIndexesWrapperPass>();
    }
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): Base preserves everything.
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    this->shared().Gate.open();
    Applier *Ours = this->applierFor(MF);
    if (!Ours)
      return false;
    if (!IsEarly)
      this->shared().Functions->decide(When, {MF});
    Analyses Facts{
        this->template getAnalysis<MachineLoopInfoWrapperPass>().getLI(),
        this->template getAnalysis<AAResultsWrapperPass>().getAAResults()};
    if (IsEarly) {
      Facts.Intervals =
          &this->template getAnalysis<LiveIntervalsWrapperPass>().getLIS();
      Facts.Dominators =
          &this->template getAnalysis<MachineDominatorTreeWrapperPass>()
               .getDomTree();
    }
    return Ours->run(When, MF, Facts);
  }
};

/// A plan may choose the strategy of stock's scheduler, so it is chosen here.
class DecisionPass final : public CoExecPass<BeforeStockPreRA> {
public:
  using CoExecPass::CoExecPass;
  StringRef getPassName() const override { return "CoExec guard"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<LiveIntervalsWrapperPass>();
    CoExecPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    if (Applier *Ours = applierFor(MF)) {
      shared().Functions->decide(
          Stage::BeforeAllocation,
          {MF, &getAnalysis<LiveIntervalsWrapperPass>().getLIS()});
      Ours->prepare(MF);
    }
    return false;
  }
};

class GatePass final : public CoExecPass<BeforeStockPostRA> {
public:
  using CoExecPass::CoExecPass;
  StringRef getPassName() const override { return "CoExec post-RA gate"; }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    Applier *Ours = applierFor(MF);
    if (forbidsPostRAScheduling(MF.getFunction()) ||
        (Ours && Ours->replacesStockPostRA()))
      shared().Gate.close(MF.getFunction().getContext());
    else if (Ours)
      Ours->preparePostRA(MF);
    return false;
  }
};

class RepairPass final : public CoExecPass<AfterFaultyPass> {
public:
  RepairPass(std::shared_ptr<SharedState> State, const Repair &Mend)
      : CoExecPass(std::move(State)), Mend(Mend) {}
  StringRef getPassName() const override { return "CoExec repair"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<AAResultsWrapperPass>();
    CoExecPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    Applier *Ours = applierFor(MF);
    if (!Ours || Ours->skips(Mend))
      return false;
    RepairContext &Context = Ours->repairs();
    Context.Aliases = &getAnalysis<AAResultsWrapperPass>().getAAResults();
    auto *Intervals = getAnalysisIfAvailable<LiveIntervalsWrapperPass>();
    auto *Slots = getAnalysisIfAvailable<LiveStacksWrapperLegacy>();
    Context.Intervals = Intervals ? &Intervals->getLIS() : nullptr;
    Context.Slots = Slots ? &Slots->getLS() : nullptr;
    return Mend.Run(MF, Context);
  }

private:
  const Repair &Mend;
};

class VerifyPass final : public CoExecPass<Last> {
public:
  using CoExecPass::CoExecPass;
  StringRef getPassName() const override { return "CoExec verifier"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineLoopInfoWrapperPass>();
    Usage.addRequired<AAResultsWrapperPass>();
    CoExecPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!MF.getFunction().hasOptNone())
      shared().Functions->finish(
          MF, {getAnalysis<MachineLoopInfoWrapperPass>().getLI(),
               getAnalysis<AAResultsWrapperPass>().getAAResults()});
    return false;
  }
};

/// Runs first, but only once the whole pipeline has been built.
class HookCheck final : public ModulePass {
public:
  explicit HookCheck(std::shared_ptr<SharedState> State)
      : ModulePass(ID), State(std::move(State)) {}

  StringRef getPassName() const override { return "CoExec hook check"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
  }

  bool runOnModule(Module &M) override {
    if (State->Unplaced.empty() ||
        TargetPassConfig::hasLimitedCodeGenPipeline())
      return false;
    for (const Function &F : compat::definitionsOf(M))
      if ((isSelected(F) || asksForRepair(F)) && !F.hasOptNone())
        fail(F, "the pipeline lacks the pass '" +
                    State->Unplaced.front().second +
                    "', which the plugin has to follow");
    return false;
  }

private:
  static inline char ID = 0;
  std::shared_ptr<SharedState> State;
};

} // namespace

std::unique_ptr<Pass> insertPasses(TargetPassConfig &Config,
                                   const std::shared_ptr<Session> &Shared) {
  const auto State = std::make_shared<SharedState>();
  State->Functions = Shared;
  const auto Follow = [&](StringRef Hook, Pass *Ours) {
    const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Hook);
    if (!Info)
      reportFatalUsageError("coexec: this LLVM has no pass '" + Hook +
                            "', which the plugin has to follow");
    State->Unplaced[Ours] = Hook;
    Config.insertPass(Info->getTypeInfo(), Ours);
  };
  Follow("rename-independent-subregs", new DecisionPass(State));
  Follow("machine-scheduler", new SchedulePass<BeforeAllocation>(State));
  Follow("si-post-ra-bundler", new GatePass(State));
  Follow("postmisched", new SchedulePass<AfterAllocation>(State));
  for (const Repair &Mend : allRepairs())
    Follow(Mend.Hook, new RepairPass(State, Mend));
  Follow("amdgpu-preload-kern-arg-prolog", new VerifyPass(State));
  return std::make_unique<HookCheck>(State);
}

} // namespace coexec
