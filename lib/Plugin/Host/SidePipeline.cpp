//===- SidePipeline.cpp - Compiles one function on the side ---------------===//

#include "coexec/Plugin/Host/SidePipeline.h"
#include "coexec/Plugin/Host/FunctionCopy.h"
#include "coexec/Plugin/Host/StrategyName.h"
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

using namespace llvm;

namespace coexec {
namespace {

/// Receives the target's whole pipeline, and passes on the part that we keep.
class RemainingPasses final : public legacy::PassManagerBase {
public:
  /// Keeps what follows the pass \p After, up to \p Last or to the end.
  RemainingPasses(legacy::FunctionPassManager &Kept, StringRef After,
                  StringRef Last)
      : Kept(Kept), After(After), Last(Last) {}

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

  void startWith(std::unique_ptr<Pass> P) { First = std::move(P); }
  bool hasStarted() const { return Started; }

private:
  legacy::FunctionPassManager &Kept;
  StringRef After;
  StringRef Last;
  std::unique_ptr<Pass> First;
  bool Started = false;
  bool Ended = false;
};

using IntervalsUser = std::function<void(MachineFunction &, LiveIntervals &)>;

class IntervalsPass final : public MachineFunctionPass {
public:
  explicit IntervalsPass(IntervalsUser Run)
      : MachineFunctionPass(ID), Run(std::move(Run)) {}

  StringRef getPassName() const override { return "CoExec snapshot"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<LiveIntervalsWrapperPass>();
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

protected:
  bool runOnMachineFunction(MachineFunction &MF) override {
    Run(MF, getAnalysis<LiveIntervalsWrapperPass>().getLIS());
    return false;
  }

private:
  static inline char ID = 0;
  IntervalsUser Run;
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

/// The passes between two points of the target's pipeline.
class SidePipeline {
public:
  /// \p Trial may be null, for stock's passes alone.
  SidePipeline(const Snapshot &From, StringRef After, StringRef Last,
               const std::shared_ptr<Session> &Trial)
      : From(From), Passes(From.MF.getFunction().getParent()),
        Filter(Passes, After, Last) {
    // Building a pipeline needs the target machine that owns this one.
    auto &TM = const_cast<TargetMachine &>(From.MF.getTarget());
    Passes.add(new TargetLibraryInfoWrapperPass(TM.getTargetTriple()));
    TargetPassConfig *Config = TM.createPassConfig(Filter);
    Config->setDisableVerify(true);
    Passes.add(Config);
    Functions = new MachineModuleInfoWrapperPass(&TM);
    Passes.add(Functions);
    if (From.Intervals)
      Filter.startWith(std::make_unique<IntervalsPass>(
          [&](MachineFunction &Copy, LiveIntervals &Fresh) {
            copyIntervals(From.MF, *From.Intervals, Fresh, Copy);
          }));
    if (Trial)
      insertPasses(*Config, Trial);
    // The alias analyses come with the passes before instruction selection.
    if (!Config->addISelPasses())
      Config->addMachinePasses();
    Config->setInitialized();
    if (!Filter.hasStarted())
      reportFatalUsageError("coexec: this LLVM's pipeline lacks the pass '" +
                            After + "', after which a trial compile starts");
  }

  void append(IntervalsUser Run) {
    Passes.add(new IntervalsPass(std::move(Run)));
  }

  void run() {
    Function &F = From.MF.getFunction();
    Passes.doInitialization();
    MachineModuleInfo &MMI = Functions->getMMI();
    MMI.insertFunction(F, copyFunction(From.MF, MMI.getContext()));
    Passes.run(F);
    Passes.doFinalization();
  }

private:
  const Snapshot &From;
  legacy::FunctionPassManager Passes;
  RemainingPasses Filter;
  MachineModuleInfoWrapperPass *Functions; ///< Owned by Passes.
};

} // namespace

void withStockOrder(const Snapshot &Unscheduled, StringRef Strategy,
                    function_ref<void(const Snapshot &)> Continue) {
  Function &F = Unscheduled.MF.getFunction();
  std::optional<Silence> Quiet(F.getContext());
  std::optional<StrategyOverride> Override;
  if (!Strategy.empty())
    Override.emplace(F, Strategy);
  SidePipeline Passes(Unscheduled, "rename-independent-subregs",
                      "machine-scheduler", nullptr);
  Passes.append([&](MachineFunction &Copy, LiveIntervals &Intervals) {
    Override.reset();
    Quiet.reset();
    Continue({Copy, &Intervals});
  });
  Passes.run();
}

bool runSidePipeline(const Snapshot &From, Stage Start,
                     const std::shared_ptr<Session> &Trial) {
  const Silence Quiet(From.MF.getFunction().getContext());
  SidePipeline(From,
               Start == Stage::BeforeAllocation ? "machine-scheduler"
                                                : "postmisched",
               "", Trial)
      .run();
  return !Quiet.sawError();
}

} // namespace coexec
