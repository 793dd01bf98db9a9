//===- Trial.cpp - Tries a plan -------------------------------------------===//

#include "coexec/Plugin/Driver/Trial.h"
#include "coexec/Plugin/Driver/Applier.h"
#include "coexec/Plugin/Lowering/Verification.h"

using namespace llvm;

namespace coexec {
namespace {

class TrialSession final : public Session {
public:
  TrialSession(const Subject &Function, Plan &Planned)
      : Function(Function), Planned(Planned),
        Ours(Function.Isa, Function.Asked, Planned, Silent) {}

  Applier *applierFor(MachineFunction &) override { return &Ours; }

  void finish(MachineFunction &MF, const Analyses &Facts) override {
    InstructionSet &Isa = Function.Isa;
    FinalFunction Final(MF, Isa.gpu(), Facts.Aliases);
    const Resources Used = resourcesOf(MF, Isa, Function.Asked, Planned.Called);
    Kernel K = FinishedFunction(Final, Function.Finished).toKernel(Isa);
    K.VectorRegisters = Used.VectorRegisters;
    K.ScratchBytes = Used.ScratchBytes;
    K.Limits = Used.Launched;
    Result = {std::make_shared<Contestant>(
                  std::move(K), StatedLaunch{.Trips = Function.Asked.Trips},
                  branchOddsOf(Final)),
              Used};
    Result->Owed = Ours.proof();
    Result->Fault = Final.findFault(Planned.StockCode.get());
    if (Planned.keepsStockOrder()) {
      Result->Synchronisation =
          std::make_shared<verify::Baseline>(Final.makeBaseline());
      Result->Places = std::make_shared<AccessPlaces>(placesOfAccesses(MF));
    } else if (Result->Fault.empty() && Planned.StockPlaces &&
               Planned.Start == Stage::BeforeAllocation &&
               !Planned.reordersBeforeAllocation()) {
      // Stock's post-RA scheduler has run on code that is not quite stock's.
      if (const auto Found =
              checkAccessOrder(MF, *Planned.StockPlaces, Facts.Aliases))
        Result->Fault = Found->describe();
    }
    Planned.FinalFingerprint = fingerprintOf(MF);
  }

  const std::optional<Outcome> &result() const { return Result; }

private:
  const Subject &Function;
  Plan &Planned;
  Reporter Silent;
  Applier Ours;
  std::optional<Outcome> Result;
};

} // namespace

void withStockOrder(const Subject &Unscheduled, StringRef Strategy,
                    function_ref<void(const Subject &)> Continue) {
  withStockOrder(Unscheduled.From, Strategy, [&](const Snapshot &Ordered) {
    Continue({Unscheduled.MF, Unscheduled.Isa, Unscheduled.Asked, Ordered,
              Unscheduled.Finished, Unscheduled.Aliases});
  });
}

std::optional<Outcome> runTrial(const Subject &Function, Plan &Planned) {
  Planned.IsCompared = true;
  Planned.Called = calleesOf(Function.MF);
  const auto Trial = std::make_shared<TrialSession>(Function, Planned);
  return runSidePipeline(Function.From, Planned.Start, Trial) ? Trial->result()
                                                              : std::nullopt;
}

} // namespace coexec
