//===- SidePipeline.cpp - Compiles one function on the side ---------------===//

#include "coexec/Plugin/Host/SidePipeline.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Host/CallbackPass.h"
#include "coexec/Plugin/Host/FunctionCopy.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Host/TemporaryAttribute.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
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

using namespace llvm;

namespace coexec {
namespace {

/// Receives the target's whole pipeline, and passes on the part that we keep.
class RemainingPasses final : public legacy::PassManagerBase {
public:
  /// Keeps what follows the pass \p After, up to \p Last or to the end.
  /// \p First goes ahead of those, unless it is null.
  RemainingPasses(legacy::FunctionPassManager &Kept, StringRef After,
                  StringRef Last, std::unique_ptr<Pass> First)
      : Kept(Kept), After(After), Last(Last), First(std::move(First)) {}

  void add(Pass *P) override {
    std::unique_ptr<Pass> Owned(P);
    const PassInfo *Info =
        PassRegistry::getPassRegistry()->getPassInfo(P->getPassID());
    if (P->getAsImmutablePass() ||
        (Started && !Ended && P->getPassKind() == PT_Function))
      Kept.add(Owned.release());
    if (!Info)
      return;
    Ended |= !Last.empty() && Info->getPassArgument() == Last;
    if (!Started && Info->getPassArgument() == After) {
      Started = true;
      if (First)
        Kept.add(First.release());
    }
  }

  bool hasStarted() const { return Started; }

private:
  legacy::FunctionPassManager &Kept;
  StringRef After;
  StringRef Last;
  std::unique_ptr<Pass> First;
  bool Started = false;
  bool Ended = false;
};

using IntervalsUser = function_ref<void(MachineFunction &, LiveIntervals &)>;

std::unique_ptr<Pass> makePass(IntervalsUser Run) {
  return std::make_unique<CallbackPass>(
      "CoExec snapshot", needs<LiveIntervalsWrapperPass>,
      [=](MachineFunction &MF, Pass &P) {
        Run(MF, P.getAnalysis<LiveIntervalsWrapperPass>().getLIS());
        return false;
      });
}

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

std::unique_ptr<TargetMachine> cloneOf(const TargetMachine &TM) {
  return std::unique_ptr<TargetMachine>(TM.getTarget().createTargetMachine(
      TM.getTargetTriple(), TM.getTargetCPU(), TM.getTargetFeatureString(),
      TM.Options, TM.getRelocationModel(), TM.getCodeModel(),
      TM.getOptLevel()));
}

/// Runs the passes between two points of the target's pipeline on a copy of
/// \p From. Ours are among them if there is a \p Trial, and \p Then may follow.
void runPasses(const Snapshot &From, StringRef After, StringRef Last,
               const std::shared_ptr<Session> &Trial, IntervalsUser Then = {}) {
  Function &F = From.MF.getFunction();
  const auto Restore = [&](MachineFunction &Copy, LiveIntervals &Fresh) {
    copyIntervals(From.MF, *From.Intervals, Fresh, Copy);
  };
  const std::unique_ptr<TargetMachine> Spare =
      compat::ModuleInfoResetsTarget ? cloneOf(From.MF.getTarget()) : nullptr;
  legacy::FunctionPassManager Passes(F.getParent());
  RemainingPasses Filter(Passes, After, Last,
                         From.Intervals ? makePass(Restore) : nullptr);
  // Building a pipeline needs the target machine that owns this one.
  auto &TM = const_cast<TargetMachine &>(From.MF.getTarget());
  Passes.add(new TargetLibraryInfoWrapperPass(TM.getTargetTriple()));
  TargetPassConfig *Config = TM.createPassConfig(Filter);
  Config->setDisableVerify(true);
  Passes.add(Config);
  auto *Functions = new MachineModuleInfoWrapperPass(Spare ? Spare.get() : &TM);
  Passes.add(Functions);
  if (Trial)
    insertPasses(*Config, Trial);
  // The alias analyses come with the passes before instruction selection.
  if (!Config->addISelPasses())
    Config->addMachinePasses();
  Config->setInitialized();
  if (!Filter.hasStarted())
    reportFatalUsageError("coexec: this LLVM's pipeline lacks the pass '" +
                          After + "', after which a trial compile starts");
  if (Then)
    Passes.add(makePass(Then).release());

  Passes.doInitialization();
  MachineModuleInfo &MMI = Functions->getMMI();
  MMI.insertFunction(F, copyFunction(From.MF, MMI.getContext()));
  Passes.run(F);
  Passes.doFinalization();
}

} // namespace

void withStockOrder(const Snapshot &Unscheduled, StringRef Strategy,
                    function_ref<void(const Snapshot &)> Continue) {
  Function &F = Unscheduled.MF.getFunction();
  std::optional<Silence> Quiet(F.getContext());
  std::optional<TemporaryAttribute> Override;
  if (!Strategy.empty())
    Override.emplace(F, StrategyName, Strategy);
  runPasses(Unscheduled, "rename-independent-subregs", "machine-scheduler",
            nullptr, [&](MachineFunction &Copy, LiveIntervals &Intervals) {
              Override.reset();
              Quiet.reset();
              Continue({Copy, &Intervals});
            });
}

bool runSidePipeline(const Snapshot &From, Stage Start,
                     const std::shared_ptr<Session> &Trial) {
  const Silence Quiet(From.MF.getFunction().getContext());
  runPasses(From,
            Start == Stage::BeforeAllocation ? "machine-scheduler"
                                             : "postmisched",
            "", Trial);
  return !Quiet.sawError();
}

} // namespace coexec
