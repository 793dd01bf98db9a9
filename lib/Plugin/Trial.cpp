//===- Trial.cpp - Compiles a function on the side ------------------------===//

#include "coexec/Plugin/Trial.h"
#include "coexec/Model/Simulator.h"
#include "coexec/Plugin/Passes.h"
#include "coexec/Plugin/Translator.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

/// Drops the IR passes: the real pipeline has already run them.
class MachinePassesOnly final : public legacy::PassManagerBase {
public:
  explicit MachinePassesOnly(legacy::FunctionPassManager &Kept) : Kept(Kept) {}

  void add(Pass *P) override {
    std::unique_ptr<Pass> Owned(P);
    if (const PassInfo *Info =
            PassRegistry::getPassRegistry()->getPassInfo(P->getPassID()))
      Selecting |= is_contained({"amdgpu-isel", "irtranslator"},
                                Info->getPassArgument());
    if (P->getAsImmutablePass() ||
        (Selecting && P->getPassKind() == PT_Function))
      Kept.add(Owned.release());
  }

private:
  legacy::FunctionPassManager &Kept;
  bool Selecting = false;
};

/// Keeps a trial out of the user's diagnostics, remarks and -opt-bisect count.
class Silence {
public:
  explicit Silence(LLVMContext &Context)
      : Context(Context), UsersHandler(Context.getDiagnosticHandler()),
        UsersGate(Context.getOptPassGate()),
        StreamsRemarks(Context.getLLVMRemarkStreamer() != nullptr) {
    Context.setDiagnosticHandler(std::make_unique<Discard>());
    Context.setLLVMRemarkStreamer(nullptr);
    Context.setOptPassGate(Open);
  }
  Silence(const Silence &) = delete;
  Silence &operator=(const Silence &) = delete;

  ~Silence() {
    Context.setOptPassGate(UsersGate);
    if (StreamsRemarks)
      Context.setLLVMRemarkStreamer(std::make_unique<LLVMRemarkStreamer>(
          *Context.getMainRemarkStreamer()));
    Context.setDiagnosticHandler(std::move(UsersHandler), RespectsFilters);
  }

  bool sawError() const { return Context.getDiagHandlerPtr()->HasErrors; }

private:
  struct Discard final : DiagnosticHandler {
    bool handleDiagnostics(const DiagnosticInfo &) override { return true; }
    bool isAnyRemarkEnabled() const override { return false; }
  };

  /// The context does not tell what its handler was installed with. llc and
  /// clang filter for themselves; lld relies on this.
  static constexpr bool RespectsFilters = true;

  LLVMContext &Context;
  std::unique_ptr<DiagnosticHandler> UsersHandler;
  OptPassGate &UsersGate;
  OptPassGate Open;
  bool StreamsRemarks;
};

Outcome measure(MachineFunction &MF, const MachineLoopInfo &Loops,
                InstructionSet &Isa, const Settings &Asked) {
  constexpr double NominalTrips = 32;
  Outcome Result;
  Result.Used = resourcesOf(MF, Isa, Asked);
  Translator Translate(Isa, MF);
  for (const MachineRegion &Where : findRegions(MF, Loops)) {
    std::vector<Instruction> Code;
    for (const MachineBasicBlock *MBB : Where.Blocks)
      for (const MachineInstr &MI : MBB->instrs())
        if (!MI.isMetaInstruction() && !MI.isBundle())
          Code.push_back(Translate.translate(MI));
    const StepList Steps = toSteps(Isa.gpu(), Code, Where.IsLoop);
    Residency Waves = Result.Used.Waves;
    Waves.Staggered = Where.Staggered;
    const double Cycles = Where.IsLoop
                              ? steadyStateCycles(Isa.gpu(), Steps, Waves)
                              : straightLineCycles(Isa.gpu(), Steps);
    if (Where.IsLoop)
      Result.Loops.push_back(
          {Cycles, steadyStateCycles(stressed(Isa.gpu()), Steps, Waves),
           matrixCycles(Steps)});
    Result.TotalCycles += Cycles * std::pow(NominalTrips, Where.LoopDepth);
  }
  return Result;
}

class MeasurePass final : public MachineFunctionPass {
public:
  MeasurePass(const FunctionScheduler &Scheduler,
              std::optional<Outcome> &Result)
      : MachineFunctionPass(ID), Scheduler(Scheduler), Result(Result) {}

  StringRef getPassName() const override { return "CoExec trial measurement"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineLoopInfoWrapperPass>();
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    Result = measure(MF, getAnalysis<MachineLoopInfoWrapperPass>().getLI(),
                     Scheduler.isa(), Scheduler.settings());
    return false;
  }

private:
  static inline char ID = 0;
  const FunctionScheduler &Scheduler;
  std::optional<Outcome> &Result;
};

class TrialSession final : public Session {
public:
  explicit TrialSession(FunctionScheduler &Scheduler) : Scheduler(Scheduler) {}
  FunctionScheduler *schedulerFor(MachineFunction &, bool) override {
    return &Scheduler;
  }

private:
  FunctionScheduler &Scheduler;
};

} // namespace

double Outcome::loopCycles() const {
  double Sum = 0;
  for (const Loop &L : Loops)
    Sum += L.MatrixCycles != 0 ? L.Cycles : 0;
  return Sum;
}

unsigned Outcome::matrixCycles() const {
  unsigned Sum = 0;
  for (const Loop &L : Loops)
    Sum += L.MatrixCycles;
  return Sum;
}

std::optional<Outcome> runTrial(MachineFunction &MF, InstructionSet &Isa,
                                const Settings &Asked, Plan &Planned) {
  Function &F = MF.getFunction();
  // Building a pipeline needs the target machine that owns this one.
  auto &TM = const_cast<TargetMachine &>(MF.getTarget());
  const Silence Quiet(F.getContext());
  FunctionScheduler Scheduler(Isa, Asked, Planned, /*IsTrial=*/true);
  std::optional<Outcome> Result;

  legacy::FunctionPassManager Passes(F.getParent());
  MachinePassesOnly Filter(Passes);
  Passes.add(new TargetLibraryInfoWrapperPass(TM.getTargetTriple()));
  TargetPassConfig *Config = TM.createPassConfig(Filter);
  Config->setDisableVerify(true);
  Passes.add(Config);
  Passes.add(new MachineModuleInfoWrapperPass(&TM));
  insertPasses(*Config, std::make_shared<TrialSession>(Scheduler));
  if (Config->addISelPasses())
    return std::nullopt;
  Config->addMachinePasses();
  Config->setInitialized();
  Passes.add(new MeasurePass(Scheduler, Result));

  Passes.doInitialization();
  Passes.run(F);
  Passes.doFinalization();
  return Quiet.sawError() ? std::nullopt : Result;
}

} // namespace coexec
