//===- TestPlugin.cpp - The real passes, driven by tests ------------------===//
//
// Schedules every function at both stages with no guard, so that no retreat
// hides a fault and a test can start from MIR.
//
//===----------------------------------------------------------------------===//

#include "Miscompiles.h"
#include "Mutations.h"
#include "coexec/Plugin/Driver/Applier.h"
#include "coexec/Plugin/Driver/Trial.h"
#include "coexec/Plugin/Host/CallbackPass.h"
#include "coexec/Plugin/Host/Passes.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/PassInfo.h"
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

cl::opt<bool> MayBeUnproven("test-allow-unproven",
                            cl::desc("Only remark on a proof that fails"));
cl::opt<std::string> Miscompile("test-miscompile",
                                cl::desc("Make a mistake of this kind"));
cl::opt<std::string> MiscompileAt("test-miscompile-at",
                                  cl::desc("The start of an opcode"));
cl::opt<unsigned> MiscompileSeed("test-miscompile-seed");
cl::opt<bool>
    MiscompileLate("test-miscompile-late",
                   cl::desc("Make it in our own stage after allocation"));

/// Our stage after allocation has a stretch of the proof to itself.
class LateMiscompile final : public Transform {
public:
  LateMiscompile() : Transform({.Name = "miscompile", .Label = ""}) {}

  std::unique_ptr<Change>
  proposeForScheduledLoop(const Site &At,
                          const RegionBuilder &) const override {
    if (!std::exchange(IsDone, true))
      test::miscompile(At.MF, Miscompile, MiscompileAt, MiscompileSeed, errs());
    return nullptr;
  }

private:
  mutable bool IsDone = false;
};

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
    if (miscompilesLate())
      Planned.Transforms.push_back(&Miscompiling);
    return &Work.emplace(*Isa, Asked, Planned, Events);
  }

  /// A plan that starts after allocation takes stock's code as it finds it.
  bool miscompilesLate() const {
    return !Miscompile.empty() &&
           (MiscompileLate || Planned.Start == Stage::AfterAllocation);
  }

  void decide(Stage, const Snapshot &Now, AAResults &Aliases) override {
    if (std::exchange(Decided, Current) == Current)
      return;
    if (Planned.Start == Stage::BeforeAllocation)
      numberAccesses(Now.MF);
    if (!Sabotage)
      return;
    withStockOrder({Now.MF, *Isa, Asked, Now, {}, Aliases}, "",
                   [&](const Subject &Ordered) { runTrial(Ordered, Planned); });
    for (RegionPlan &Region : Planned.regions(Stage::AfterAllocation))
      if (Region.Edit)
        Region.Edit = makeReordering(
            {Region.Choice.Nodes.rbegin(), Region.Choice.Nodes.rend()});
    Planned.FinalFingerprint.reset();
  }

  void finish(MachineFunction &MF, const Analyses &Facts) override {
    const Applier &Done = *applierFor(MF);
    if (!MayBeUnproven)
      Done.prove(MF, Facts.Aliases);
    else if (const std::string Why = Done.proof().check(Facts.Aliases);
             !Why.empty())
      errs() << "remark: it is not proven to do the same, since " << Why
             << '\n';
    if (Miscompile.empty())
      Done.verify(MF, Facts.Aliases);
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
  LateMiscompile Miscompiling;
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
      const auto Functions = std::make_shared<UnguardedSession>();
      // Passes that follow the same one run in the order of their insertion.
      if (!Miscompile.empty())
        Config->insertPass(PassRegistry::getPassRegistry()
                               ->getPassInfo(StringRef("si-fix-vgpr-copies"))
                               ->getTypeInfo(),
                           new CallbackPass(
                               "Miscompile", [](AnalysisUsage &) {},
                               [=](MachineFunction &MF, Pass &) {
                                 return !Functions->miscompilesLate() &&
                                        test::miscompile(
                                            MF, Miscompile, MiscompileAt,
                                            MiscompileSeed, errs());
                               }));
      insertPasses(*Config, Functions);
      if (Split)
        Config->insertPass(&TwoAddressInstructionPassID, new SplitPass());
      if (MutationRounds != 0)
        for (const AnalysisID After :
             {&MachineSchedulerID, &PostMachineSchedulerID})
          Config->insertPass(After, new MutationPass());
    });

} // namespace
