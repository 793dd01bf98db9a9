//===- Assessor.cpp - Judges trial compiles for the guard -----------------===//

#include "coexec/Plugin/Driver/Assessor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {

std::optional<Assessment> Assessor::assess(const Subject &Ordered,
                                           Plan &Tried) {
  if (Stock) {
    Tried.Stock = Allowed;
    Tried.StockCode = Stock->Synchronisation;
    Tried.StockPlaces = Stock->Places;
  }
  const std::optional<Outcome> Measured = runTrial(Ordered, Tried);
  if (!Measured)
    return std::nullopt;
  const bool IsStock = !Stock;
  if (IsStock) {
    Stock = Measured;
    Allowed = allowance(Stock->Used, Function.MF.getFunction(),
                        Function.Isa.gpu(), Function.Asked);
  }
  const Outcome Comparable = withoutLoops(*Stock, Tried.RemovedLoops);
  Outcome Ours = perStockIteration(*Measured, Comparable);
  Assessment Result;
  Result.Fault = Ours.Fault;
  Result.Excess = findExcess(Ours.Used, *Allowed);
  Result.Objection = findShortfall(Ours, Comparable);
  if (!IsStock && Result.Objection.empty())
    findLossUnderOtherLaunch(*Measured, Tried, Result);
  Result.IsTie = hasEqualLoops(Ours, *Stock);
  Result.Score = Ours.totalScore();
  Result.ScratchBytes = Ours.Used.ScratchBytes;
  Result.AllowedScratchBytes = Allowed->ScratchBytes;
  Result.AllowedRegisters = static_cast<int>(Allowed->RegisterLimit);
  Result.SpillsInMatrixLoop = Ours.SpillsInMatrixLoop;
  Result.Measured =
      std::make_shared<Measurements>(Measurements{std::move(Ours), Comparable});
  Result.LeastGainOver = [Own = Result.Measured,
                          Wanted = Function.Asked.Constants.GainToOverrule](
                             const Assessment &Other) {
    return leastGain(Own->Ours, Other.Measured->Ours, Wanted);
  };
  return Result;
}

void Assessor::findLossUnderOtherLaunch(const Outcome &Measured,
                                        const Plan &Tried, Assessment &Result) {
  const Gpu &G = Function.Isa.gpu();
  for (const auto &[Mine, Theirs] : otherResidencies(
           Measured.Used.PossibleWaves, Stock->Used.PossibleWaves)) {
    const auto [Known, IsNew] = RetimedStock.try_emplace(Theirs);
    if (IsNew)
      Known->second = retimed(*Stock, G, Theirs);
    const Outcome Comparable = withoutLoops(Known->second, Tried.RemovedLoops);
    const std::string Loss = findClearLoss(
        perStockIteration(retimed(Measured, G, Mine), Comparable), Comparable);
    if (Loss.empty())
      continue;
    Result.LosingWaves = Mine;
    Result.Objection =
        formatv("at an occupancy of {0}, which the launch may have, {1}",
                Theirs.waves(), Loss);
    return;
  }
}

} // namespace coexec
