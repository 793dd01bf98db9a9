//===- Session.cpp - Decides which functions are ours ---------------------===//

#include "coexec/Plugin/Driver/Session.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Plugin/Driver/Applier.h"
#include "coexec/Plugin/Driver/Choice.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace coexec {
namespace {

struct SelectedFunction {
  SelectedFunction(const Gpu &G, const TargetSubtargetInfo &STI, Settings Given)
      : Model(G), Isa(Model, *STI.getInstrInfo(), *STI.getRegisterInfo()),
        Asked(std::move(Given)), Events(Asked),
        Work(Isa, Asked, Planned, Events) {}

  Gpu Model;
  InstructionSet Isa;
  Settings Asked;
  Choice Reached;
  bool IsDecided = false;
  Plan Planned; ///< Stock, until it is decided.
  UserReporter Events;
  Applier Work;
};

/// Why \p MF is left as stock; empty if it need not be.
std::string findObstacle(const MachineFunction &MF, const Gpu &G) {
  bool HasMatrixWork = false;
  for (const MachineBasicBlock &MBB : MF) {
    for (const MachineInstr &MI : MBB.instrs()) {
      for (const OpcodeRef Opcode : opcodesOf(MI)) {
        if (!Opcode.is(Kind::Matrix))
          continue;
        if (!classify(G, Opcode))
          return ("there is no timing for " + Opcode.name()).str();
        HasMatrixWork = true;
      }
    }
  }
  return HasMatrixWork ? "" : "it has no matrix instructions";
}

class UserSession final : public Session {
public:
  Applier *applierFor(MachineFunction &MF) override {
    const auto [Entry, IsNew] = Functions.try_emplace(&MF.getFunction());
    if (IsNew)
      Entry->second = select(MF);
    return Entry->second ? &Entry->second->Work : nullptr;
  }

  void decide(Stage When, const Snapshot &Now, AAResults &Aliases) override {
    SelectedFunction &Ours = *Functions.at(&Now.MF.getFunction());
    if (Ours.IsDecided && When == Stage::BeforeAllocation &&
        Ours.Planned.reordersBeforeAllocation())
      numberAccesses(Now.MF);
    if (Ours.IsDecided ||
        !choosePlan(When,
                    {Now.MF, Ours.Isa, Ours.Asked, Now, Finished, Aliases},
                    Ours.Reached))
      return;
    Ours.IsDecided = true;
    reportVerdict(Now.MF, Ours.Reached);
    if (Ours.Reached.lacksProof())
      addNote(Now.MF.getFunction(), ProofNote::DroppedPlan);
    Ours.Planned = std::exchange(Ours.Reached, {}).best().Tried;
  }

  void finish(MachineFunction &MF, const Analyses &Facts) override {
    if (const Applier *Work = applierFor(MF)) {
      Work->prove(MF, Facts.Aliases);
      Work->verify(MF, Facts.Aliases);
      if (!Work->proof().isEmpty()) {
        addNote(MF.getFunction(), ProofNote::Holds);
        emitDetail(MF.front(), "Proven", [](Remark &R) {
          R << Field("Proof", describe(ProofNote::Holds));
        });
      }
    }
    Functions.erase(&MF.getFunction());
    if (const Gpu *G = findGpu(MF.getSubtarget().getCPU());
        G && mayBeTimedAsCallee(MF))
      Finished[MF.getName()] = std::make_shared<FinishedFunction>(
          FinalFunction(MF, *G, Facts.Aliases), Finished);
  }

private:
  bool mayBeTimedAsCallee(const MachineFunction &MF) {
    if (!SelectsAny)
      SelectsAny = any_of(*MF.getFunction().getParent(), isSelected);
    return *SelectsAny && !isKernel(MF) && !MF.getFunction().use_empty();
  }

  const Gpu *modelFor(const MachineFunction &MF) {
    const TargetSubtargetInfo &STI = MF.getSubtarget();
    // LLVM only warns of a GPU that it does not know, and goes on with another.
    const Gpu *G =
        STI.isCPUStringValid(STI.getCPU()) ? findGpu(STI.getCPU()) : nullptr;
    const bool OtherWaveSize =
        G && G->WaveSize == 32 && STI.checkFeatures("+wavefrontsize64");
    if (G && !OtherWaveSize)
      return G;
    const std::string Name =
        (STI.getCPU() + (OtherWaveSize ? " in wave64 mode" : "")).str();
    if (Unmodelled.insert(Name).second)
      warn(MF.getFunction(),
           "there is no timing model of '" + Name + "'; keeping stock code");
    return nullptr;
  }

  std::unique_ptr<SelectedFunction> select(MachineFunction &MF) {
    const Function &F = MF.getFunction();
    if (!isSelected(F) && !asksForRepair(F))
      return nullptr;
    Expected<Settings> Asked = readSettings(F);
    if (!Asked) {
      fail(F, toString(Asked.takeError()));
      return nullptr;
    }
    const Gpu *G = modelFor(MF);
    if (!G)
      return nullptr;
    Expected<Gpu> Model = applyModelFile(*G, Asked->ModelFile);
    if (!Model) {
      fail(F, toString(Model.takeError()));
      return nullptr;
    }
    auto Ours = std::make_unique<SelectedFunction>(*Model, MF.getSubtarget(),
                                                   std::move(*Asked));
    const std::string Obstacle = findObstacle(MF, Ours->Model);
    if (isSelected(F) && !Obstacle.empty())
      reportLeftAlone(MF, Obstacle);
    Ours->IsDecided = !isSelected(F) || !Obstacle.empty();
    if (Ours->IsDecided && !Ours->Asked.Repair)
      return nullptr;
    // The tuner may have chosen that strategy, with no result compared.
    if (const StringRef Strategy = otherStrategyOf(F); !Strategy.empty()) {
      Ours->Planned.Start = Stage::BeforeAllocation;
      Ours->Planned.StockStrategy = Strategy;
    }
    return Ours;
  }

  DenseMap<const Function *, std::unique_ptr<SelectedFunction>> Functions;
  FinishedFunctions Finished;
  std::optional<bool> SelectsAny; ///< Of the module's functions.
  StringSet<> Unmodelled;         ///< GPUs that have had their warning.
};

} // namespace

std::shared_ptr<Session> createSession() {
  return std::make_shared<UserSession>();
}

} // namespace coexec
