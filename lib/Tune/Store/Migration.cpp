//===- Migration.cpp - Results of earlier releases ------------------------===//

#include "coexec/Tune/Store/Migration.h"
#include "coexec/Judge/Verdict.h"
#include "coexec/Model/Simulation/Margin.h"

using namespace llvm;

namespace coexec::tune {
namespace {

std::string findFault(const Result &New, const Result &Old, bool Mends) {
  if (New.Checks && !New.Checks->InterfaceFault.value_or("").empty())
    return *New.Checks->InterfaceFault;
  if (Old.isVerified() && !New.isVerified())
    return "the verifier has not passed it";
  if (const VerifierViolation *V =
          findAdded(New.violations(), Old.violations()))
    return "the verifier rejects it, since " + V->Text;
  const bool AddsHazards =
      Old.Model && New.Model && New.Model->Hazards > Old.Model->Hazards;
  return AddsHazards && !Mends ? "more unpadded hazards" : "";
}

std::string findCost(const Result &New, const Result &Old) {
  if (New.Model && Old.Model &&
      New.Model->ScratchBytes > Old.Model->ScratchBytes)
    return "more scratch";
  if (New.Model && Old.Model && New.Model->Waves < Old.Model->Waves)
    return "fewer waves";
  return New.Checks ? New.Checks->LaunchLoss.value_or("") : "";
}

/// Those releases timed only the matrix loops.
KernelVerdict verdictOn(const Result &New, const Result &Old) {
  KernelVerdict V{.Cost = findCost(New, Old)};
  bool IsFaster = false;
  if (Old.Model && New.Model && Old.Model->efficiency() > 0) {
    V.Gain = New.Model->efficiency() / Old.Model->efficiency();
    // Without a count of workgroups, one wave in each is the stricter case.
    Residency Waves;
    Waves.Groups = Old.Model->Workgroups.value_or(Old.Model->Waves);
    IsFaster = *V.Gain >= minimumGain(Waves);
  }
  const VerifierViolation *Mended =
      New.isVerified() ? findMended(New.violations(), Old.violations())
                       : nullptr;
  V.Objection = findFault(New, Old, Mended != nullptr);
  V.IsUnsafe = !V.Objection.empty();
  if (V.IsUnsafe)
    return V;
  if (Mended)
    V.Mended = Mended->Text;
  else
    V.Objection = V.Cost.empty() && !IsFaster ? TieObjection.str() : V.Cost;
  return V;
}

} // namespace

bool isCurrent(const Result &R) {
  return R.Judged || R.JudgedBy == Basis::Measured || !R.isOk();
}

void migrate(MutableArrayRef<Result> Results) {
  std::map<std::tuple<StringRef, StringRef, StringRef>, const Result *> Stocks;
  for (Result &R : Results) {
    const Result *&Baseline = Stocks[{R.Gpu, R.Source, R.Kernel}];
    if (R.Candidate == Stock && R.JudgedBy == Basis::Modelled)
      Baseline = &R;
    if (!isCurrent(R))
      R.Judged = verdictOn(R, Baseline ? *Baseline : R);
  }
}

} // namespace coexec::tune
