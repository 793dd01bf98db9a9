//===- Guard.cpp - Never worse than stock ---------------------------------===//

#include "coexec/Plugin/Driver/Guard.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

// Tuples fragment the register file, so an order that fits exactly may still
// spill. The margin is a fraction of the registers at stock's occupancy.

/// 8 of 256 registers: room for the gaps around two 4-register tuples.
constexpr int FirstMarginDivisor = 32;
/// After a spill, the margin grows by at least 10 of 256, and then by 20.
constexpr int MarginStepDivisor = 24;
/// A smaller step than one 128-bit load changes no order.
constexpr int SmallestStep = 4;
/// It grows by what was spilled, but no more than 32 of 256, since one spilled
/// accumulator overstates the shortage.
constexpr int LargestStepDivisor = 8;
/// A small file may always give up one whole accumulator.
constexpr int AccumulatorSize = 16;
/// Each attempt is a whole compile, so this bounds compile time. One more is
/// made if the spills are still shrinking.
constexpr unsigned Attempts = 3;

/// Searches that start afresh, at the highest effort.
constexpr unsigned Restarts = 4;

/// The author may have measured what the model cannot see.
constexpr double GainToOverrule = 1.1;

} // namespace

Guard::Guard(const Subject &Function, Outcome Stock, Verdict &Result)
    : Function(Function), Stock(std::move(Stock)), Result(Result),
      Allowed(allowance(this->Stock.Used, Function.MF.getFunction(),
                        Function.Isa.gpu(), Function.Asked)),
      Limit(static_cast<int>(Allowed.RegisterLimit)) {}

bool Guard::tryBeforeAllocation(Overruled Hints) {
  const unsigned Before = Improvements;
  const size_t FirstRejection = Result.Rejections.size();
  Plan Fresh;
  Fresh.Start = Stage::BeforeAllocation;
  Fresh.BeforeAllocation = true;
  Fresh.AfterAllocation = !forbidsPostRAScheduling(Function.MF.getFunction());
  Fresh.Hints = Hints;
  Fresh.Transforms = allowedTransforms(Function.Asked);
  if (Stock.Used.ScratchBytes != 0)
    erase_if(Fresh.Transforms, std::mem_fn(&Transform::spendsRegisters));
  Fresh.Level = Effort::Default;
  Fresh.Margin = Limit / FirstMarginDivisor;
  LosingWaves.reset();
  tighten(Fresh);
  if (Improvements == Before && LosingWaves) {
    Fresh.SearchedWaves = LosingWaves;
    tighten(Fresh);
  }
  if (Improvements == Before && !NothingToGain) {
    Plan Plain = Fresh;
    const auto Rejected = drop_begin(Result.Rejections, FirstRejection);
    erase_if(Plain.Transforms, [&](const Transform *T) {
      return any_of(Rejected,
                    [&](const Rejection &R) { return R.Rejected.uses(T); });
    });
    // A margin that has failed with them mostly fails without them too.
    if (range_size(Rejected) > 1)
      Plain.Margin += marginStep();
    if (Plain.Transforms != Fresh.Transforms)
      tighten(Plain);
  }
  if (Function.Asked.Level != Effort::Max)
    return Improvements != Before;

  // A search ends in one of many local optima, and allocation can undo what it
  // wins. So several compete as final code, and the winner is searched further.
  Fresh.Level = Effort::Max;
  for (Fresh.Seed = 1; Fresh.Seed <= Restarts; ++Fresh.Seed)
    tighten(Fresh);
  if (Plan Deeper = Result.Chosen; Improvements != Before) {
    Deeper.Earlier = Deeper.regions(Stage::BeforeAllocation);
    Deeper.Regions = {};
    Deeper.FinalFingerprint.reset();
    Deeper.Level = Effort::Max;
    Deeper.Seed = Fresh.Seed;
    tighten(Deeper);
  }
  return Improvements != Before;
}

bool Guard::tryAfterAllocationOnly(Stage Start, Overruled Hints) {
  const unsigned Before = Improvements;
  Plan Tried;
  Tried.Start = Start;
  Tried.AfterAllocation = true;
  Tried.Hints = Hints;
  Tried.Transforms = allowedTransforms(Function.Asked);
  if (forbidsPostRAScheduling(Function.MF.getFunction()))
    return false;
  Plan Again = Tried;
  LosingWaves.reset();
  judge(Tried);
  if (LosingWaves) {
    Again.SearchedWaves = LosingWaves;
    judge(Again);
  }
  return Improvements != Before;
}

bool Guard::tryStockStrategy() {
  const unsigned Before = Improvements;
  Plan Tried;
  Tried.Start = Stage::BeforeAllocation;
  Tried.Transforms = {&assemblyRegisters()};
  judge(Tried);
  return Improvements != Before;
}

std::optional<double> Guard::tryOverruling(Overruled Hints) {
  Hinted = Result.Ours;
  const bool Wins = tryBeforeAllocation(Hints);
  const std::optional<Outcome> Loser = std::exchange(Hinted, std::nullopt);
  if (!Wins || !Loser || !Result.Ours)
    return std::nullopt;
  return leastGain(*Result.Ours, *Loser, GainToOverrule);
}

int Guard::marginStep() const {
  return std::max(SmallestStep, Limit / MarginStepDivisor);
}

/// Lowers the register budget until the result fits. Even a spill that stock
/// has too is worth another attempt if it is in a matrix loop.
void Guard::tighten(Plan Next) {
  int LastPeak = std::numeric_limits<int>::max();
  uint64_t LastScratch = 0;
  for (unsigned Attempt = 0; Attempt <= Attempts; ++Attempt) {
    Plan Tried = Next;
    const std::optional<Outcome> Ours = judge(Tried);
    if (!Ours)
      return;
    if (fitsAsWell(Ours->Used, Allowed) && !Ours->SpillsInMatrixLoop) {
      NothingToGain = Attempt == 0 && Result.Chosen.keepsStockOrder() &&
                      Ours->Fault.empty() && Stock.Fault.empty() &&
                      hasEqualLoops(*Ours, Stock);
      return;
    }
    Next.Earlier = std::move(Tried.regions(Stage::BeforeAllocation));
    int Peak = 0;
    for (const RegionPlan &Region : Next.Earlier)
      Peak = std::max<int>(Peak, Region.Choice.PeakAfter.Vector);
    if (Peak > Limit - Next.Margin && Peak >= LastPeak)
      return; // No order met even this budget, or came any nearer to it.
    if (Attempt + 1 >= Attempts && Ours->Used.ScratchBytes >= LastScratch)
      return;
    LastScratch = Ours->Used.ScratchBytes;
    LastPeak = Peak;
    if (Attempt != 0)
      erase_if(Next.Transforms, std::mem_fn(&Transform::spendsRegisters));
    constexpr uint64_t BytesPerRegister = 4;
    const uint64_t Spilled =
        (std::max(Ours->Used.ScratchBytes, Allowed.ScratchBytes) -
         Allowed.ScratchBytes) /
        BytesPerRegister;
    Next.Margin =
        std::max(Next.Margin, Limit - Peak) +
        std::max<int>(
            marginStep() * (Attempt + 1),
            std::min<uint64_t>(Spilled, std::max(AccumulatorSize,
                                                 Limit / LargestStepDivisor)));
  }
}

bool Guard::setsNoStandard(const Outcome &Best) const {
  return !Best.Fault.empty() || !fitsAsWell(Best.Used, Allowed);
}

std::string Guard::findLossUnderOtherLaunch(const Outcome &Measured,
                                            const Plan &Tried) {
  const Gpu &G = Function.Isa.gpu();
  for (const auto &[Mine, Theirs] : otherResidencies(
           Measured.Used.PossibleWaves, Stock.Used.PossibleWaves)) {
    const auto [Known, IsNew] = RetimedStock.try_emplace(Theirs);
    if (IsNew)
      Known->second = retimed(Stock, G, Theirs);
    const Outcome Comparable = withoutLoops(Known->second, Tried.RemovedLoops);
    const std::string Loss = findClearLoss(
        perStockIteration(retimed(Measured, G, Mine), Comparable), Comparable);
    if (Loss.empty())
      continue;
    LosingWaves = Mine;
    return formatv("at an occupancy of {0}, which the launch may have, {1}",
                   Theirs.waves(), Loss);
  }
  return "";
}

std::optional<Outcome> Guard::judge(Plan &Tried) {
  Tried.FailuresBefore = Result.Rejections.size();
  Tried.Stock = Allowed;
  Tried.StockCode = Stock.Synchronisation;
  Tried.StockPlaces = Stock.Places;
  const std::optional<Outcome> Measured = runTrial(Function, Tried);
  if (!Measured) {
    Result.Rejections.push_back({Tried, "it does not compile"});
    return std::nullopt;
  }
  const Outcome Comparable = withoutLoops(Stock, Tried.RemovedLoops);
  std::optional<Outcome> Ours = perStockIteration(*Measured, Comparable);
  // Right code beats faulty code even if it needs more registers.
  const bool ReplacesFault = Result.Ours && !Result.Ours->Fault.empty();
  std::string Reason = findFault(*Ours, ReplacesFault ? Ours->Used : Allowed);
  if (Reason.empty() && !setsNoStandard(Stock))
    Reason = findShortfall(*Ours, Comparable);
  if (Reason.empty() && Result.Ours && !setsNoStandard(*Result.Ours) &&
      Ours->totalScore() >= Result.Ours->totalScore())
    Reason = "an earlier plan is faster";
  if (Reason.empty() && Hinted && !setsNoStandard(*Hinted))
    if (const double Gain = leastGain(*Ours, *Hinted, GainToOverrule);
        Gain < GainToOverrule)
      Reason = formatv(
          "its gain of {0:F2} is too little to overrule the author's hints",
          Gain);
  if (Reason.empty() && !setsNoStandard(Stock))
    Reason = findLossUnderOtherLaunch(*Measured, Tried);
  if (!Reason.empty()) {
    Result.Rejections.push_back({Tried, std::move(Reason)});
    return Ours;
  }
  ++Improvements;
  Result.Chosen = Tried;
  Result.Stock = Comparable;
  Result.Ours = Ours;
  return Ours;
}

} // namespace coexec
