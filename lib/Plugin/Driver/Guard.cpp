//===- Guard.cpp - Never worse than stock ---------------------------------===//

#include "coexec/Plugin/Driver/Guard.h"
#include "coexec/Plugin/Lowering/Conventions.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"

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
/// Each attempt is a whole compile, so this bounds compile time. One more is
/// made if the spills are still shrinking.
constexpr unsigned Attempts = 3;

class Guard {
public:
  Guard(MachineFunction &MF, InstructionSet &Isa, const Settings &Asked,
        Verdict &Result, const Outcome &Stock)
      : MF(MF), Isa(Isa), Asked(Asked), Result(Result), Stock(Stock),
        Limit(static_cast<int>(
            vectorRegisterLimit(Isa.gpu(), Stock.Used.Waves.waves()))),
        BestCycles(Stock.totalCycles()) {}

  void tryBeforeAllocation(bool AfterAllocation) {
    Plan Fresh;
    Fresh.Start = Stage::BeforeAllocation;
    Fresh.BeforeAllocation = true;
    Fresh.AfterAllocation = AfterAllocation;
    Fresh.Transforms = allowedTransforms(Asked);
    if (Stock.Used.ScratchBytes != 0)
      erase_if(Fresh.Transforms, std::mem_fn(&Transform::spendsRegisters));
    Fresh.Level = Effort::Default;
    Fresh.Margin = Limit / FirstMarginDivisor;
    tighten(Fresh);
    if (Plan Plain = Fresh; !Result.Chosen.BeforeAllocation) {
      erase_if(Plain.Transforms,
               [&](const Transform *T) { return wasRejected(T); });
      if (Plain.Transforms != Fresh.Transforms)
        tighten(Plain);
    }
    if (Asked.Level != Effort::Max)
      return;

    // Allocation can undo what a longer search wins, so max starts from what
    // the default found, and can only improve on it.
    if (Plan Deeper = Result.Chosen; Deeper.BeforeAllocation) {
      Deeper.Earlier = Deeper.regions(Stage::BeforeAllocation);
      Deeper.Regions = {};
      Deeper.FinalFingerprint.reset();
      Deeper.Level = Effort::Max;
      tighten(Deeper);
    }
    Fresh.Level = Effort::Max;
    tighten(Fresh);
  }

  void tryAfterAllocationOnly() {
    Plan Tried;
    Tried.AfterAllocation = true;
    Tried.Transforms = allowedTransforms(Asked);
    judge(Tried);
  }

private:
  /// Lowers the register budget until the result fits. Even a spill that stock
  /// has too is worth another attempt if it is in a matrix loop.
  void tighten(Plan Next) {
    const int Step = std::max(SmallestStep, Limit / MarginStepDivisor);
    int LastPeak = std::numeric_limits<int>::max();
    uint64_t LastScratch = 0;
    for (unsigned Attempt = 0; Attempt <= Attempts; ++Attempt) {
      Plan Tried = Next;
      const std::optional<Outcome> Ours = judge(Tried);
      if (!Ours ||
          (fitsAsWell(Ours->Used, Stock.Used) && !Ours->SpillsInMatrixLoop))
        return;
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
      erase_if(Next.Transforms, std::mem_fn(&Transform::spendsRegisters));
      constexpr uint64_t BytesPerRegister = 4;
      const uint64_t Spilled =
          (std::max(Ours->Used.ScratchBytes, Stock.Used.ScratchBytes) -
           Stock.Used.ScratchBytes) /
          BytesPerRegister;
      Next.Margin = std::max(Next.Margin, Limit - Peak) +
                    std::max<int>(Step * (Attempt + 1),
                                  std::min<uint64_t>(
                                      Spilled, Limit / LargestStepDivisor));
    }
  }

  bool wasRejected(const Transform *T) const {
    return any_of(Result.Rejections,
                  [&](const Rejection &R) { return R.Rejected.uses(T); });
  }

  std::optional<Outcome> judge(Plan &Tried) {
    Tried.Stock = Stock.Used;
    Tried.StockCode = Stock.Synchronisation;
    std::optional<Outcome> Ours = runTrial(MF, Isa, Asked, Tried);
    if (Ours)
      Ours = perStockIteration(std::move(*Ours), Stock);
    std::string Reason =
        Ours ? findShortfall(*Ours, Stock) : "it does not compile";
    if (Ours && Reason.empty() && Ours->totalCycles() >= BestCycles)
      Reason = "an earlier plan is faster";
    if (Ours && Reason.empty()) {
      BestCycles = Ours->totalCycles();
      Result.Chosen = Tried;
      Result.Ours = Ours;
    } else {
      Result.Rejections.push_back({Tried, std::move(Reason)});
    }
    return Ours;
  }

  MachineFunction &MF;
  InstructionSet &Isa;
  const Settings &Asked;
  Verdict &Result;
  const Outcome &Stock;
  int Limit; ///< Vector registers at stock's occupancy.
  double BestCycles;
};

/// Why the order before allocation has to stay as it is; empty if it need not.
StringRef findRestriction(const MachineFunction &MF, InstructionSet &Isa,
                          const Settings &Asked) {
  if (Asked.Level == Effort::Fast)
    return "fast effort schedules only after allocation";
  if (MF.getFrameInfo().hasCalls() || MF.getFrameInfo().hasTailCall())
    return "a trial compile cannot see what callees need";
  if (!isKernel(MF))
    return "other registers could make its callers spill";
  const Conventions Rules(MF, Isa, Asked.OverruleHints);
  if (Rules.hasAssembly())
    return "inline assembly may rely on stock's registers and distances";
  if (Rules.freezesCode())
    return "sched_group_barrier and iglp_opt need stock's schedulers";
  return "";
}

/// Makes stock's code the chosen plan, which the others have to beat.
bool compileStock(Stage When, MachineFunction &MF, InstructionSet &Isa,
                  const Settings &Asked, Verdict &Result) {
  Plan Unchanged;
  Unchanged.Start = When;
  const std::optional<Outcome> Stock = runTrial(MF, Isa, Asked, Unchanged);
  if (!Stock || Unchanged.StartFingerprint != fingerprintOf(MF)) {
    Result.Restriction =
        Stock ? "a trial compile does not reproduce this function"
              : "the trial compile failed";
    return false;
  }
  Result.Stock = Result.Ours = Stock;
  Result.Chosen = std::move(Unchanged);
  return true;
}

} // namespace

bool choosePlan(Stage When, MachineFunction &MF, InstructionSet &Isa,
                const Settings &Asked, Verdict &Result) {
  const bool PostRA = !forbidsPostRAScheduling(MF.getFunction());
  if (TargetPassConfig::hasLimitedCodeGenPipeline()) {
    // Reordering allocated code can cost neither scratch nor waves.
    Result.Restriction = "a partial pipeline allows no trial compiles";
    Result.Chosen.AfterAllocation = PostRA;
    return true;
  }
  if (When == Stage::AfterAllocation) {
    if (compileStock(When, MF, Isa, Asked, Result) && PostRA && Result.Stock)
      Guard(MF, Isa, Asked, Result, *Result.Stock).tryAfterAllocationOnly();
    return true;
  }
  Result.Restriction = findRestriction(MF, Isa, Asked);
  if (Result.Restriction.empty() &&
      compileStock(When, MF, Isa, Asked, Result) && Result.Stock)
    Guard(MF, Isa, Asked, Result, *Result.Stock).tryBeforeAllocation(PostRA);
  return Result.Chosen.BeforeAllocation;
}

} // namespace coexec
