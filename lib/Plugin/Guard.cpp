//===- Guard.cpp - Never worse than stock ---------------------------------===//

#include "coexec/Plugin/Guard.h"
#include "coexec/Model/Simulator.h"
#include "coexec/Plugin/Conventions.h"
#include "coexec/Plugin/MachineRegion.h"
#include "coexec/Plugin/Selection.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

class Guard {
public:
  Guard(MachineFunction &MF, InstructionSet &Isa, const Settings &Asked,
        Verdict &Result, const Outcome &Stock)
      : MF(MF), Isa(Isa), Asked(Asked), Result(Result), Stock(Stock),
        Limit(static_cast<int>(
            vectorRegisterLimit(Isa.gpu(), Stock.Used.Waves.waves()))),
        BestCycles(Stock.TotalCycles) {}

  void tryBeforeAllocation(bool AfterAllocation) {
    Plan Fresh;
    Fresh.Start = Stage::BeforeAllocation;
    Fresh.BeforeAllocation = true;
    Fresh.AfterAllocation = AfterAllocation;
    Fresh.MayRotate = !Asked.KeepLoops;
    Fresh.Level = Effort::Default;
    Fresh.Margin = Limit / 32;
    tighten(Fresh);
    if (!Result.Chosen.BeforeAllocation && triedRotation()) {
      Plan Plain = Fresh;
      Plain.MayRotate = false;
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
    judge(Tried);
  }

private:
  /// Lowers the register budget until the result fits.
  void tighten(Plan Next) {
    constexpr unsigned Attempts = 3;
    const int Step = std::max(4, Limit / 24);
    for (unsigned Attempt = 0; Attempt < Attempts; ++Attempt) {
      Plan Tried = Next;
      const std::optional<Outcome> Ours = judge(Tried);
      if (!Ours || fitsAsWell(Ours->Used, Stock.Used))
        return;
      Next.Earlier = std::move(Tried.regions(Stage::BeforeAllocation));
      int Peak = 0;
      for (const RegionPlan &Region : Next.Earlier)
        Peak = std::max<int>(Peak, Region.Choice.PeakAfter.Vector);
      if (Peak > Limit - Next.Margin)
        return; // No order met even this budget.
      constexpr uint64_t BytesPerRegister = 4;
      const uint64_t Spilled =
          (std::max(Ours->Used.ScratchBytes, Stock.Used.ScratchBytes) -
           Stock.Used.ScratchBytes) /
          BytesPerRegister;
      Next.Margin = std::max(Next.Margin, Limit - Peak) +
                    std::max<int>(Step * (Attempt + 1),
                                  std::min<uint64_t>(Spilled, Limit / 8));
    }
  }

  bool triedRotation() const {
    return any_of(Result.Rejections,
                  [](const Rejection &R) { return R.Rejected.rotates(); });
  }

  std::optional<Outcome> judge(Plan &Tried) {
    Tried.Stock = Stock.Used;
    Tried.StockCode = Stock.Synchronisation;
    Tried.NarrowsBarriers = !Asked.KeepFences;
    std::optional<Outcome> Ours = runTrial(MF, Isa, Asked, Tried);
    std::string Reason =
        Ours ? findShortfall(*Ours, Stock) : "it does not compile";
    if (Ours && Reason.empty() && Ours->TotalCycles >= BestCycles)
      Reason = "an earlier plan is faster";
    if (Ours && Reason.empty()) {
      BestCycles = Ours->TotalCycles;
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

std::string findShortfall(const Outcome &Ours, const Outcome &Stock) {
  if (!Ours.Fault.empty())
    return "the verifier rejects it, since " + Ours.Fault;
  if (Ours.Used.ScratchBytes > Stock.Used.ScratchBytes)
    return formatv("{0} bytes of scratch, against stock's {1}",
                   Ours.Used.ScratchBytes, Stock.Used.ScratchBytes);
  if (Ours.Used.Waves.waves() < Stock.Used.Waves.waves())
    return formatv("{0} registers fit {1} waves, against stock's {2}",
                   Ours.Used.VectorRegisters, Ours.Used.Waves.waves(),
                   Stock.Used.Waves.waves());
  if (Ours.Loops.size() != Stock.Loops.size())
    return "its loops differ from stock's";
  const double Noise = modelNoise(Stock.Used.Waves);
  for (const auto &[Mine, Theirs] : zip_equal(Ours.Loops, Stock.Loops)) {
    if (Mine.Cycles > Theirs.Cycles)
      return formatv(
          "a loop takes {0:F0} modelled cycles, against stock's {1:F0}",
          Mine.Cycles, Theirs.Cycles);
    if (Mine.Cycles + Mine.StressedCycles >
        Theirs.Cycles + Theirs.StressedCycles)
      return "a loop loses more under stressed latencies than it gains";
  }
  if (Ours.TotalCycles > Stock.TotalCycles * (1 - Noise))
    return "it is not clearly faster than stock";
  return "";
}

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
