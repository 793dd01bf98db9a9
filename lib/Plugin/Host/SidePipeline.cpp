//===- SidePipeline.cpp - Compiles one function on the side ---------------===//

#include "coexec/Plugin/Host/SidePipeline.h"
#include "coexec/Plugin/Host/FunctionCopy.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/RegisterUsageInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace coexec {
namespace {

/// Receives the target's whole pipeline, and passes on the part that we keep.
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

  bool hasStarted() const { return Started; }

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

/// LLVM has noted at each call which registers the callee really overwrites.
/// The side pipeline compiles no callee, so it has to be told.
void copyClobbers(const MachineFunction &MF, PhysicalRegisterUsageInfo &Into) {
  const unsigned Words = MachineOperand::getRegMaskSize(
      MF.getSubtarget().getRegisterInfo()->getNumRegs());
  for (const MachineBasicBlock &MBB : MF)
    for (const MachineInstr &MI : MBB)
      if (const Function *Callee = MI.isCall() ? calleeOf(MI) : nullptr)
        for (const MachineOperand &MO : MI.operands())
          if (MO.isRegMask())
            Into.storeUpdateRegUsageInfo(*Callee, {MO.getRegMask(), Words});
}

} // namespace

AllocaUses::AllocaUses(Function &F) {
  for (llvm::Instruction &I : F.getEntryBlock())
    if (isa<AllocaInst>(I))
      for (Use &U : I.uses())
        Uses.emplace_back(&U, &I);
}

void AllocaUses::restore() const {
  for (const auto &[U, Alloca] : Uses)
    U->set(Alloca);
}

bool runSidePipeline(MachineFunction &MF, Stage Start,
                     const std::shared_ptr<Session> &Trial) {
  Function &F = MF.getFunction();
  // Building a pipeline needs the target machine that owns this one.
  auto &TM = const_cast<TargetMachine &>(MF.getTarget());
  const Silence Quiet(F.getContext());

  legacy::FunctionPassManager Passes(F.getParent());
  RemainingPasses Filter(Passes, Start);
  Passes.add(new TargetLibraryInfoWrapperPass(TM.getTargetTriple()));
  TargetPassConfig *Config = TM.createPassConfig(Filter);
  Config->setDisableVerify(true);
  Passes.add(Config);
  auto *Functions = new MachineModuleInfoWrapperPass(&TM);
  Passes.add(Functions);
  auto *Clobbers = new PhysicalRegisterUsageInfoWrapperLegacy();
  Passes.add(Clobbers);
  insertPasses(*Config, Trial);
  if (Config->addISelPasses())
    return false;
  Config->addMachinePasses();
  Config->setInitialized();
  if (!Filter.hasStarted())
    reportFatalUsageError("coexec: this LLVM's pipeline lacks the pass at "
                          "which a trial compile starts");

  Passes.doInitialization();
  copyClobbers(MF, Clobbers->getPRUI());
  if (MachineModuleInfo &MMI = Functions->getMMI();
      Start == Stage::AfterAllocation)
    MMI.insertFunction(F, copyFunction(MF, MMI.getContext()));
  Passes.run(F);
  Passes.doFinalization();
  return !Quiet.sawError();
}

} // namespace coexec
