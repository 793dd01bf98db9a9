//===- TestPlugin.cpp - The real passes, driven by tests ------------------===//
//
// Schedules every function at both stages with no guard, so that no retreat
// hides a fault and a test can start from MIR.
//
//===----------------------------------------------------------------------===//

#include "Mutations.h"
#include "coexec/Plugin/Driver/Applier.h"
#include "coexec/Plugin/Driver/Trial.h"
#include "coexec/Plugin/Host/Passes.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace coexec;
using namespace llvm;

namespace {

cl::opt<unsigned> MutationRounds(
    "test-mutations",
    cl::desc("Try the checker and the verifier on illegal changes"));
cl::opt<bool> Sabotage("test-sabotage",
                       cl::desc("Reverse each order that was found"));

cl::opt<bool> Split("test-split",
                    cl::desc("Make generated MIR valid for LiveIntervals"));

cl::opt<bool>
    Miscount("test-miscount",
             cl::desc("Make each inner loop's machine code run longer"));

/// The IR then disagrees with the machine code about the trip count. A loop
/// may count up to its bound, or down to 0.
void extendBounds(MachineFunction &MF) {
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (MBB.isSuccessor(&MBB) && opcodeOf(MI).name().starts_with("S_CMP_") &&
          MI.getOperand(1).isImm())
        MI.getOperand(1).setImm(MI.getOperand(1).getImm() == 0
                                    ? -1
                                    : 2 * MI.getOperand(1).getImm());
}

/// Branches are folded only while the applier runs.
class FoldMutations final : public Transform {
public:
  FoldMutations() : Transform({.Name = "mutation", .Label = "mutating"}) {}

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    test::runFoldMutations(At.MF, At.Judge, errs());
    return nullptr;
  }
};

class UnguardedSession final : public Session {
public:
  Applier *applierFor(MachineFunction &MF) override {
    if (std::exchange(Current, &MF.getFunction()) == &MF.getFunction() && Work)
      return &*Work;
    Work.reset();
    const TargetSubtargetInfo &STI = MF.getSubtarget();
    Isa.emplace(*findGpu(STI.getCPU()), *STI.getInstrInfo(),
                *STI.getRegisterInfo());
    Asked = cantFail(readSettings(MF.getFunction()));
    Planned = {};
    Planned.Hints = Asked.OverruleHints == true    ? Overruled::AllHints
                    : Asked.OverruleHints == false ? Overruled::Nothing
                                                   : Overruled::SpeedHints;
    const Conventions Rules(MF, *Isa, Planned.Hints);
    Planned.BeforeAllocation = !Sabotage && !Rules.freezesCode();
    Planned.AfterAllocation = true;
    if (Planned.BeforeAllocation || Sabotage)
      Planned.Start = Stage::BeforeAllocation;
    Planned.Transforms = allowedTransforms(Asked);
    if (MutationRounds != 0)
      Planned.Transforms.push_back(&Mutating);
    return &Work.emplace(*Isa, Asked, Planned, Events);
  }

  void decide(Stage, const Snapshot &Now) override {
    if (std::exchange(Decided, Current) == Current)
      return;
    if (Planned.Start == Stage::BeforeAllocation)
      numberAccesses(Now.MF);
    if (Miscount)
      extendBounds(Now.MF);
    if (!Sabotage)
      return;
    withStockOrder({Now.MF, *Isa, Asked, Now, {}}, "",
                   [&](const Subject &Ordered) { runTrial(Ordered, Planned); });
    for (RegionPlan &Region : Planned.regions(Stage::AfterAllocation))
      if (Region.Edit)
        Region.Edit = makeReordering(
            {Region.Choice.Nodes.rbegin(), Region.Choice.Nodes.rend()});
    Planned.FinalFingerprint.reset();
  }

  void finish(MachineFunction &MF, const Analyses &Facts) override {
    applierFor(MF)->verify(MF, Facts.Aliases);
    if (MutationRounds != 0)
      test::runFinalMutations(MF, Isa->gpu(), Facts.Aliases, MutationRounds,
                              errs());
    Work.reset();
  }

private:
  const Function *Current = nullptr;
  const Function *Decided = nullptr;
  std::optional<InstructionSet> Isa;
  Settings Asked;
  UserReporter Events{Asked};
  FoldMutations Mutating;
  Plan Planned;
  std::optional<Applier> Work;
};

class MutationPass final : public MachineFunctionPass {
public:
  MutationPass() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<AAResultsWrapperPass>();
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    const Checker Judge(MF, getAnalysis<AAResultsWrapperPass>().getAAResults(),
                        Overruled::Nothing);
    test::runMutations(MF, Judge, MutationRounds, errs());
    if (auto *Intervals = getAnalysisIfAvailable<LiveIntervalsWrapperPass>())
      test::runLoopMutations(MF, Judge, Intervals->getLIS(), errs());
    return false;
  }

private:
  static inline char ID = 0;
};

/// LLVM wants unrelated values in separate virtual registers.
class SplitPass final : public MachineFunctionPass {
public:
  SplitPass() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<LiveIntervalsWrapperPass>();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    LiveIntervals &LIS = getAnalysis<LiveIntervalsWrapperPass>().getLIS();
    for (const unsigned N : seq(MF.getRegInfo().getNumVirtRegs())) {
      SmallVector<LiveInterval *> Pieces;
      LIS.splitSeparateComponents(LIS.getInterval(Register::index2VirtReg(N)),
                                  Pieces);
    }
    return true;
  }

private:
  static inline char ID = 0;
};

[[gnu::constructor]] void registerOnLoad() { registerFlags(); }

const RegisterTargetPassConfigCallback Registration(
    [](TargetMachine &, PassManagerBase &, TargetPassConfig *Config) {
      insertPasses(*Config, std::make_shared<UnguardedSession>());
      if (Split)
        Config->insertPass(&TwoAddressInstructionPassID, new SplitPass());
      if (MutationRounds != 0)
        for (const AnalysisID After :
             {&MachineSchedulerID, &PostMachineSchedulerID})
          Config->insertPass(After, new MutationPass());
    });

} // namespace
