//===- Guard.cpp - Never worse than stock ---------------------------------===//

#include "coexec/Plugin/Guard.h"
#include "coexec/Model/Simulator.h"
#include "coexec/Plugin/Conventions.h"
#include "coexec/Plugin/Selection.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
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
  const Conventions Rules(MF, Isa, Asked.OverruleHints);
  if (Rules.hasAssembly())
    return "inline assembly may rely on stock's registers and distances";
  if (Rules.freezesCode())
    return "sched_group_barrier and iglp_opt need stock's schedulers";
  return "";
}

bool hasCalls(const MachineFunction &MF) {
  return MF.getFrameInfo().hasCalls() || MF.getFrameInfo().hasTailCall();
}

} // namespace

std::string findShortfall(const Outcome &Ours, const Outcome &Stock) {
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

Verdict choosePlan(MachineFunction &MF, InstructionSet &Isa,
                   const Settings &Asked, bool CanRunTrials) {
  const bool PostRA = !forbidsPostRAScheduling(MF.getFunction());
  Verdict Result;
  if (Asked.Level == Effort::Fast)
    Result.Restriction = "fast effort runs no trial compiles";
  else if (!CanRunTrials)
    Result.Restriction = "a partial pipeline allows no trial compiles";
  else if (hasCalls(MF))
    Result.Restriction = "a trial compile cannot see what callees need";
  Plan Unchanged;
  if (Result.Restriction.empty())
    Result.Stock = runTrial(MF, Isa, Asked, Unchanged);
  if (Result.Restriction.empty() && !Result.Stock)
    Result.Restriction = "the trial compile failed";
  if (!Result.Stock) {
    // Reordering allocated code can cost neither scratch nor waves.
    Result.Chosen.AfterAllocation = PostRA;
    // The proof reads the IR, which a partial pipeline may lack.
    Result.Chosen.NarrowsBarriers = CanRunTrials && !Asked.KeepFences;
    return Result;
  }

  Result.Ours = Result.Stock;
  Result.Restriction = findRestriction(MF, Isa, Asked);
  Guard Trials(MF, Isa, Asked, Result, *Result.Stock);
  if (Result.Restriction.empty())
    Trials.tryBeforeAllocation(PostRA);
  if (PostRA && !Result.Chosen.BeforeAllocation)
    Trials.tryAfterAllocationOnly();
  return Result;
}

} // namespace coexec
