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
    return Reject(Ours.Objection);
  }
  if (const std::string Why = Ours.Prove(); !Why.empty()) {
    New.IsUnproven = true;
    Reject("it is not proven to do the same, since " + Why);
  }
}

const Attempt &attempt(const Plan &P, TrialFunction Try, const Settings &Asked,
                       Choice &SoFar) {
  Attempt New{P};
  New.Result = Try(New.Tried);
  if (New.Result)
    judge(New, SoFar, Asked);
  else
    New.Rejection = "it does not compile";
  return SoFar.Attempts.emplace_back(std::move(New));
}

} // namespace

const Attempt &Choice::best() const {
  return *find_if(reverse(Attempts),
                  [](const Attempt &A) { return A.Rejection.empty(); });
}

bool Choice::lacksProof() const {
  return any_of(Attempts, [&](const Attempt &A) {
    return A.IsUnproven && A.Result->Score < best().Result->Score;
  });
}

void tryPlans(ArrayRef<ListedPlan> List, TrialFunction Try,
              const Settings &Asked, Choice &SoFar) {
  const Heuristics &Constants = Asked.Constants;
  for (auto [Proposed, Condition] : List) {
    if (Condition && !Condition(Proposed, SoFar, Constants))
      continue;
    // Now and then no packing of an order's tuples fits, though its pressure
    // does.
    const auto &Found = attempt(Proposed, Try, Asked, SoFar).Result;
    if (Constants.TriesReserve && Proposed.BeforeAllocation && Found &&
        Found->lacksRegisters()) {
      const int Allowed = Found->AllowedRegisters;
      Proposed.Reserve =
          std::max(Allowed / Constants.LeastReserveDivisor,
                   std::min(Found->SpilledRegisters,
                            Allowed / Constants.MostReserveDivisor));
      attempt(Proposed, Try, Asked, SoFar);
    }
  }
}

} // namespace coexec
