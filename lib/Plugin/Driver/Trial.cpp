//===- Trial.cpp - Tries a plan -------------------------------------------===//

#include "coexec/Plugin/Driver/Trial.h"
#include "coexec/Plugin/Driver/Applier.h"
#include "coexec/Plugin/Host/SidePipeline.h"
#include "coexec/Plugin/Lowering/Verification.h"

using namespace llvm;

namespace coexec {
namespace {

class TrialSession final : public Session {
public:
  TrialSession(InstructionSet &Isa, const Settings &Asked, Plan &Planned)
      : Isa(Isa), Asked(Asked), Planned(Planned),
        Ours(Isa, Asked, Planned, Silent) {}

  Applier *applierFor(MachineFunction &) override { return &Ours; }

  void finish(MachineFunction &MF, const Analyses &Facts) override {
    FinalFunction Final(MF, Isa.gpu(), Facts.Aliases);
    Result = measure(MF, Final, Isa, Asked, Planned.Called);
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
  InstructionSet &Isa;
  const Settings &Asked;
  Plan &Planned;
  Reporter Silent;
  Applier Ours;
  std::optional<Outcome> Result;
};

} // namespace

void withStockOrder(const Subject &Unscheduled, StringRef Strategy,
                    function_ref<void(const Subject &)> Continue) {
  withStockOrder(Unscheduled.From, Strategy, [&](const Snapshot &Ordered) {
    Continue({Unscheduled.MF, Unscheduled.Isa, Unscheduled.Asked, Ordered});
  });
}

std::optional<Outcome> runTrial(const Subject &Function, Plan &Planned) {
  Planned.IsCompared = true;
  Planned.Called = calleesOf(Function.MF);
  const auto Trial =
      std::make_shared<TrialSession>(Function.Isa, Function.Asked, Planned);
  return runSidePipeline(Function.From, Planned.Start, Trial) ? Trial->result()
                                                              : std::nullopt;
}

} // namespace coexec
