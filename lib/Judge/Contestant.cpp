//===- Contestant.cpp - A function, as the judge sees it ------------------===//

#include "coexec/Judge/Contestant.h"
#include "coexec/Code/Calls.h"

using namespace llvm;

namespace coexec {
namespace {

/// Where a workgroup's waves do not divide \p Count, they count as separate.
Residency asStated(unsigned Count, unsigned PerGroup) {
  return Count % PerGroup == 0 ? Residency{Count / PerGroup, PerGroup}
                               : Residency{Count, 1};
}

} // namespace

Contestant::Contestant(Kernel Function, const StatedLaunch &Stated,
                       BranchOdds Odds)
    : Function(std::move(Function)), Trips(Stated.Trips.value_or(TripRange())),
      Used(code().Model, Stated.narrow(code().Limits), code().VectorRegisters,
           code().ScratchBytes),
      Odds(std::move(Odds)) {
  // A fragment's registers say little about its kernel's.
  if (code().IsFragment)
    Used.Waves = {};
  if (Stated.Waves)
    Used.Waves = asStated(
        *Stated.Waves, Stated.WavesPerGroup.value_or(Used.Waves.WavesPerGroup));
}

bool Contestant::hasMatrixWork() const {
  return any_of(Function.Code,
                [](const Instruction &I) { return I.Op.Is == Kind::Matrix; });
}

ArrayRef<VerifierViolation> Contestant::violations() const {
  const std::scoped_lock Held(Lock);
  if (!Violations)
    Violations = findViolations(Function);
  return *Violations;
}

std::string Contestant::findViolation() const {
  return !Function.Untimed.empty() || violations().empty()
             ? ""
             : violations().front().Text;
}

const KernelTiming &Contestant::timing(unsigned MatrixTrips) const {
  const std::scoped_lock Held(Lock);
  if (Timings.empty() && !Function.Callees.empty()) {
    InlinedKernel Whole = inlineCalls(Function);
    for (const auto &[Index, Chance] : std::exchange(Odds, {}))
      Odds[Whole.NewIndex[Index]] = Chance;
    Inlined = std::move(Whole.Code);
  }
  // Only the walk of a nest depends on the trips.
  if (!Timings.empty() && none_of(Timings.begin()->second.loops(),
                                  std::mem_fn(&HotPath::AssumesMatrixTrips)))
    return Timings.begin()->second;
  return Timings
      .try_emplace(MatrixTrips, Inlined ? *Inlined : Function,
                   Assumptions{Odds, MatrixTrips})
      .first->second;
}

} // namespace coexec
