//===- Passes.cpp - Our places in LLVM's pipeline -------------------------===//

#include "coexec/Plugin/Passes.h"
#include "coexec/Plugin/Selection.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

using namespace llvm;

namespace coexec {
namespace {

/// Makes LLVM skip its post-RA scheduler for one function, through the hook
/// that -opt-bisect uses.
class StockPostRAGate final : public OptPassGate {
public:
  StockPostRAGate() = default;
  StockPostRAGate(const StockPostRAGate &) = delete;
  StockPostRAGate &operator=(const StockPostRAGate &) = delete;
  ~StockPostRAGate() override { open(); }

  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef, StringRef) const override { return false; }

  void close(LLVMContext &In) {
    open();
    Context = &In;
    Usual = &In.getOptPassGate();
    In.setOptPassGate(*this);
  }

  void open() {
    if (Context)
      std::exchange(Context, nullptr)->setOptPassGate(*Usual);
  }

private:
  LLVMContext *Context = nullptr;
  OptPassGate *Usual = nullptr;
};

struct SharedState {
  std::shared_ptr<Session> Functions;
  StockPostRAGate Gate;
};

/// Each pass has an identity of its own.
enum Place : uint8_t {
  BeforeAllocation,
  BeforeStockPostRA,
  AfterAllocation,
  Repair,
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

protected:
  SharedState &shared() const { return *State; }

  FunctionScheduler *schedulerFor(MachineFunction &MF,
                                  std::optional<Stage> When = std::nullopt) {
    if (MF.getFunction().hasOptNone())
      return nullptr;
    return State->Functions->schedulerFor(MF, When);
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
    if (!IsEarly) {
      Base::getAnalysisUsage(Usage);
      return;
    }
    // A rotation adds blocks, and updates these alone.
    Usage.addRequired<LiveIntervalsWrapperPass>();
    Usage.addRequired<MachineDominatorTreeWrapperPass>();
    Usage.addPreserved<LiveIntervalsWrapperPass>();
    Usage.addPreserved<MachineDominatorTreeWrapperPass>();
    Usage.addPreserved<MachineLoopInfoWrapperPass>();
    Usage.addPreserved<SlotIndexesWrapperPass>();
    // NOLINTNEXTLINE(bugprone-parent-virtual-call): Base preserves everything.
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    this->shared().Gate.open();
    FunctionScheduler *Scheduler = this->schedulerFor(MF, When);
    if (!Scheduler)
      return false;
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
    return Scheduler->run(When, MF, Facts);
  }
};

class GatePass final : public CoExecPass<BeforeStockPostRA> {
public:
  using CoExecPass::CoExecPass;
  StringRef getPassName() const override { return "CoExec post-RA gate"; }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    const FunctionScheduler *Scheduler = schedulerFor(MF);
    if (forbidsPostRAScheduling(MF.getFunction()) ||
        (Scheduler && Scheduler->replacesStockPostRA()))
      shared().Gate.close(MF.getFunction().getContext());
    return false;
  }
};

using RepairFunction = bool (*)(MachineFunction &, RepairContext &);

/// The repairs in order, each with the pass of LLVM's that it follows.
constexpr std::pair<StringRef, RepairFunction> Repairs[] = {
    {"xray-instrumentation", separateFaultyPairs},
    {"si-memory-legalizer", removeSeparators},
    {"si-memory-legalizer", markFenceWaits},
    {"si-insert-waitcnts", repairWaits},
    {"post-RA-hazard-rec", addEntrySequence},
    {"post-RA-hazard-rec", clearFalseReuse},
    {"post-RA-hazard-rec", padMissedHazards},
    {"post-RA-hazard-rec", anchorBankSwitches},
    {"amdgpu-lower-vgpr-encoding", guardBanksFromModeWrites}};

class RepairPass final : public CoExecPass<Repair> {
public:
  RepairPass(std::shared_ptr<SharedState> State, RepairFunction Run)
      : CoExecPass(std::move(State)), Run(Run) {}
  StringRef getPassName() const override { return "CoExec repair"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<AAResultsWrapperPass>();
    CoExecPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    shared().Gate.open();
    FunctionScheduler *Scheduler = schedulerFor(MF);
    if (!Scheduler)
      return false;
    RepairContext &Context = Scheduler->repairs();
    Context.Aliases = &getAnalysis<AAResultsWrapperPass>().getAAResults();
    return Run(MF, Context);
  }

private:
  RepairFunction Run;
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

AnalysisID passNamed(StringRef Name) {
  const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(Name);
  if (!Info)
    reportFatalUsageError("coexec: this LLVM has no pass '" + Name +
                          "', which the plugin has to follow");
  return Info->getTypeInfo();
}

} // namespace

void insertPasses(TargetPassConfig &Config,
                  const std::shared_ptr<Session> &Shared) {
  const auto State = std::make_shared<SharedState>();
  State->Functions = Shared;
  Config.insertPass(&MachineSchedulerID,
                    new SchedulePass<BeforeAllocation>(State));
  // This pass directly precedes stock's post-RA scheduler.
  Config.insertPass(passNamed("si-post-ra-bundler"), new GatePass(State));
  Config.insertPass(&PostMachineSchedulerID,
                    new SchedulePass<AfterAllocation>(State));
  for (const auto &[After, Run] : Repairs)
    Config.insertPass(passNamed(After), new RepairPass(State, Run));
  Config.insertPass(passNamed("amdgpu-preload-kern-arg-prolog"),
                    new VerifyPass(State));
}

} // namespace coexec
