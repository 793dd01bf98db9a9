//===- Trial.cpp - Compiles a function on the side ------------------------===//

#include "coexec/Plugin/Trial.h"
#include "coexec/Model/Simulator.h"
#include "coexec/Plugin/Host/FunctionCopy.h"
#include "coexec/Plugin/Passes.h"
#include "coexec/Plugin/Translator.h"
#include "coexec/Plugin/Verification.h"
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

/// Drops the passes that the real pipeline has run, as far as a trial allows.
class RemainingPasses final : public legacy::PassManagerBase {
public:
  RemainingPasses(legacy::FunctionPassManager &Kept, Stage Start)
      : Kept(Kept), Start(Start) {}

  void add(Pass *P) override {
    std::unique_ptr<Pass> Owned(P);
    const PassInfo *Info =
        PassRegistry::getPassRegistry()->getPassInfo(P->getPassID());
    const StringRef Name = Info ? Info->getPassArgument() : "";
    if (Start == Stage::BeforeAllocation)
      Started |= Name == "amdgpu-isel" || Name == "irtranslator";
    if (P->getAsImmutablePass() || (Started && P->getPassKind() == PT_Function))
      Kept.add(Owned.release());
    Started |= Name == "postmisched";
  }

private:
  legacy::FunctionPassManager &Kept;
  Stage Start;
  bool Started = false;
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

class TrialSession final : public Session {
public:
  TrialSession(InstructionSet &Isa, const Settings &Asked, Plan &Planned)
      : Planned(Planned), Scheduler(Isa, Asked, Planned, /*IsTrial=*/true) {}

  FunctionScheduler *schedulerFor(MachineFunction &,
                                  std::optional<Stage>) override {
    return &Scheduler;
  }

  void finish(MachineFunction &MF, const Analyses &Facts) override {
    Result = measure(MF, Facts.Loops, Scheduler.isa(), Scheduler.settings());
    FinalFunction Final(MF, Scheduler.isa().gpu(), Facts.Aliases);
    Result->Fault = Final.findFault(Planned.StockCode.get());
    if (Planned.keepsStockOrder())
      Result->Synchronisation =
          std::make_shared<verify::Baseline>(Final.makeBaseline());
    Planned.FinalFingerprint = fingerprintOf(MF);
  }

  const std::optional<Outcome> &result() const { return Result; }

private:
  Plan &Planned;
  FunctionScheduler Scheduler;
  std::optional<Outcome> Result;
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
  const auto Trial = std::make_shared<TrialSession>(Isa, Asked, Planned);

  legacy::FunctionPassManager Passes(F.getParent());
  RemainingPasses Filter(Passes, Planned.Start);
  Passes.add(new TargetLibraryInfoWrapperPass(TM.getTargetTriple()));
  TargetPassConfig *Config = TM.createPassConfig(Filter);
  Config->setDisableVerify(true);
  Passes.add(Config);
  auto *Functions = new MachineModuleInfoWrapperPass(&TM);
  Passes.add(Functions);
  insertPasses(*Config, Trial);
  if (Config->addISelPasses())
    return std::nullopt;
  Config->addMachinePasses();
  Config->setInitialized();

  Passes.doInitialization();
  if (MachineModuleInfo &MMI = Functions->getMMI();
      Planned.Start == Stage::AfterAllocation)
    MMI.insertFunction(F, copyFunction(MF, MMI.getContext()));
  Passes.run(F);
  Passes.doFinalization();
  return Quiet.sawError() ? std::nullopt : Trial->result();
}

} // namespace coexec
