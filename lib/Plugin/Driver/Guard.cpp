//===- Guard.cpp - Never worse than stock ---------------------------------===//

#include "coexec/Plugin/Driver/Guard.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// Says in \p New why it is not to replace the best plan so far, if it is not.
void judge(Attempt &New, const Choice &SoFar, const Settings &Asked) {
  const Assessment &Ours = *New.Result;
  const Assessment &Best = *SoFar.best().Result;
  const bool MustBeatStock = SoFar.stock().Result->isAcceptable();
  const auto Reject = [&](const Twine &Reason) {
    New.Rejection = Reason.str();
  };
  if (!Ours.Fault.empty())
    return Reject("the verifier rejects it, since " + Ours.Fault);
  // Right code beats faulty code even if it needs more registers.
  if (!Ours.Excess.empty() && Best.Fault.empty())
    return Reject(Ours.Excess);
  if (MustBeatStock && !Ours.Objection.empty() && !Ours.LosingWaves)
    return Reject(Ours.Objection);
  if (Best.isAcceptable() && Ours.Score >= Best.Score)
    return Reject("an earlier plan is faster");
  if (New.Tried.Hints > hintsOverruledBy(Asked)) {
    const Assessment &Hinted =
        *find_if(reverse(SoFar.Attempts), [&](const Attempt &A) {
           return A.Rejection.empty() && A.Tried.Hints < New.Tried.Hints;
         })->Result;
    New.GainOverHints = Ours.LeastGainOver(Hinted);
    if (Hinted.isAcceptable() &&
        *New.GainOverHints < Asked.Constants.GainToOverrule)
      return Reject(formatv(
          "its gain of {0:F2} is too little to overrule the author's hints",
          *New.GainOverHints));
  }
  if (MustBeatStock && Ours.LosingWaves) {
    New.LosingWaves = Ours.LosingWaves;
    Reject(Ours.Objection);
  }
}

int peakPressure(const Plan &Tried) {
  int Peak = 0;
  for (const RegionPlan &Region : Tried.Regions.front())
    Peak = std::max<int>(Peak, Region.Choice.PeakAfter.Vector);
  return Peak;
}

/// Tuples fragment the register file, so an order that fits may still spill.
/// Its search then resumes with more registers in reserve.
std::optional<Plan> retryForRegisters(ArrayRef<Attempt> Attempts,
                                      const Heuristics &Constants) {
  const Attempt &Last = Attempts.back();
  if (!Last.Tried.BeforeAllocation || !Last.Result ||
      !Last.Result->lacksRegisters() ||
      Last.Retries >= Constants.Retries + Constants.ExtraRetries)
    return std::nullopt;
  const Assessment &Result = *Last.Result;
  const int Allowed = Result.AllowedRegisters;
  const int Peak = peakPressure(Last.Tried);
  Plan Next = Last.Tried.resumed();
  if (Last.Retries != 0) {
    const Attempt &Before = Attempts.drop_back().back();
    if (Constants.StopsOverBudget && Peak > Allowed - Next.Reserve &&
        Peak >= peakPressure(Before.Tried))
      return std::nullopt;
    if (Last.Retries >= Constants.Retries &&
        Result.ScratchBytes >= Before.Result->ScratchBytes)
      return std::nullopt;
    erase_if(Next.Transforms,
             [](const Transform *T) { return T->Is.SpendsRegisters; });
  }
  constexpr uint64_t BytesPerRegister = 4;
  const uint64_t Spilled =
      (std::max(Result.ScratchBytes, Result.AllowedScratchBytes) -
       Result.AllowedScratchBytes) /
      BytesPerRegister;
  const int LargestStep = std::max(Constants.LargestStepAtLeast,
                                   Allowed / Constants.LargestStepDivisor);
  if (Constants.ReservesUnused)
    Next.Reserve = std::max(Next.Reserve, Allowed - Peak);
  Next.Reserve +=
      std::max<int>(reserveStep(Allowed, Constants) * (Last.Retries + 1),
                    std::min<uint64_t>(Spilled, LargestStep));
  Next.Reserve = std::min(Next.Reserve, Allowed);
  return Next;
}

} // namespace

const Attempt &Choice::best() const {
  return *find_if(reverse(Attempts),
                  [](const Attempt &A) { return A.Rejection.empty(); });
}

int reserveStep(int Allowed, const Heuristics &Constants) {
  return std::max(Constants.SmallestReserveStep,
                  Allowed / Constants.ReserveStepDivisor);
}

void tryPlans(ArrayRef<ListedPlan> List, TrialFunction Try,
              const Settings &Asked, Choice &SoFar) {
  const Heuristics &Constants = Asked.Constants;
  for (const auto &[Proposed, Condition] : List) {
    std::optional<Plan> Next = Proposed;
    if (Condition && !Condition(*Next, SoFar, Constants))
      continue;
    for (unsigned Retries = 0; Next; ++Retries) {
      Attempt New{.Tried = std::move(*Next), .Retries = Retries};
      // Failures have used up compile time, which the searches make up for.
      const double Failures = count_if(SoFar.Attempts, [](const Attempt &A) {
        return !A.Rejection.empty();
      });
      New.Tried.BudgetDivisor = 1 + Constants.CostOfFailure * Failures;
      New.Result = Try(New.Tried);
      if (New.Result)
        judge(New, SoFar, Asked);
      else
        New.Rejection = New.Tried.FailedCheck.value_or("it does not compile");
      SoFar.Attempts.push_back(std::move(New));
      Next = retryForRegisters(SoFar.Attempts, Constants);
    }
  }
}

} // namespace coexec
