//===- Comparison.cpp - Sets a trace beside the model ---------------------===//

#include "coexec/Analyze/Trace/Comparison.h"

using namespace llvm;

namespace coexec {
namespace {

/// After CDNA, a trace's latency lasts until an instruction has executed, and
/// so covers the issue of those that follow.
bool latenciesOverlap(const Gpu &G) { return G.Isa != Family::Cdna; }

/// Mean clocks for one issue of an instruction.
struct IssueCost {
  double Stall = 0;
  /// Bounds on what it adds to its wave's time.
  double Least = 0;
  double Most = 0;
};

IssueCost costOf(const Gpu &G, const Operation &Op, const TraceCounts &Counts) {
  const auto Hits = static_cast<double>(Counts.Hits);
  const double Idle = static_cast<double>(Counts.Idle) / Hits;
  const double Stall = static_cast<double>(Counts.Stall) / Hits + Idle;
  const double Whole = static_cast<double>(Counts.Latency) / Hits + Idle;
  if (!latenciesOverlap(G)) {
    const int OwnIssue =
        Counts.Stall == Counts.Latency ? Op.Hold * G.ClocksPerCycle : 0;
    return {std::max(0.0, Stall - OwnIssue), Whole, Whole};
  }
  if (Counts.Stamps == 0)
    return {Stall, std::min(Stall + G.ClocksPerCycle, Whole), Whole};
  const double Gap = Counts.StampedClocks / static_cast<double>(Counts.Stamps);
  return {std::max(0.0, Gap - G.ClocksPerCycle), Gap, Gap};
}

/// The mean hits of the instructions that run once in an iteration. The
/// header's alone would count as a whole iteration one that leaves the loop
/// halfway.
double countIterations(const MeasuredKernel &M, const LoopReport &Loop) {
  double Hits = 0, Instructions = 0;
  for (const auto &[Index, Runs] : zip_equal(Loop.Body, Loop.Runs)) {
    if (Runs != 1 || M.Counts[Index].Hits == 0)
      continue;
    Hits += static_cast<double>(M.Counts[Index].Hits);
    ++Instructions;
  }
  return Instructions == 0 ? 0 : Hits / Instructions;
}

} // namespace

void measureLoop(const MeasuredKernel &M, unsigned Waves, LoopReport &Loop) {
  LoopMeasurement Found;
  Found.Iterations = countIterations(M, Loop);
  if (Found.Iterations == 0)
    return;
  Found.Waves = Waves;
  double MeasuredRuns = 0, ModelledRuns = 0;
  for (const auto &[Position, Index] : enumerate(Loop.Body)) {
    InstructionMeasurement &I = Found.Instructions.emplace_back();
    const TraceCounts &Counts = M.Counts[Index];
    if (Counts.Hits == 0)
      continue;
    const IssueCost Cost = costOf(M.Code.Model, Loop.op(Position), Counts);
    I.Runs = static_cast<double>(Counts.Hits) / Found.Iterations;
    I.Stall = Cost.Stall;
    Found.LeastWaveClocks += I.Runs * Cost.Least;
    Found.MostWaveClocks += I.Runs * Cost.Most;
    MeasuredRuns += I.Runs;
    ModelledRuns += Loop.Runs[Position];
  }
  if (Found.LeastWaveClocks == 0)
    return;
  // Bounds that rarely run code sets this close are as good as a figure.
  constexpr double Negligible = 0.005, PathTolerance = 0.1;
  if (Found.MostWaveClocks < (1 + Negligible) * Found.LeastWaveClocks)
    Found.MostWaveClocks = Found.LeastWaveClocks;
  Found.IsSamePath = std::abs(ModelledRuns / MeasuredRuns - 1) <= PathTolerance;
  Loop.Measured = std::move(Found);
  restateStalls(Loop);
}

void restateStalls(LoopReport &Loop) {
  const Gpu &G = Loop.Owner->Model;
  std::vector<InstructionMeasurement> &All = Loop.Measured->Instructions;
  for (InstructionMeasurement &I : All)
    I.ModelledStall.reset();
  double Carried = 0;
  // The first lap only finds what the last instruction leaves to the first.
  for (const bool Counts : {false, true}) {
    for (const auto &[Position, S] : zip_equal(Loop.Walk, Loop.Steps)) {
      InstructionMeasurement &I = All[Position];
      Carried += Loop.Stalls[Position];
      if (!I.Stall) {
        Carried += S.Op.Hold;
        continue;
      }
      if (Counts)
        I.ModelledStall = I.ModelledStall.value_or(0) +
                          Carried * G.ClocksPerCycle /
                              (Loop.Runs[Position] * Loop.WalkIterations);
      const bool TracedAsOneCycle = latenciesOverlap(G) || S.Op.has(Branch);
      Carried = TracedAsOneCycle ? std::max(0, S.Op.Hold - 1) : 0;
    }
  }
}

double clockError(const LoopReport &Loop) {
  const double Clocks = Loop.cycles() * Loop.Owner->Model.ClocksPerCycle;
  return Clocks / std::clamp(Clocks, Loop.Measured->leastClocks(),
                             Loop.Measured->mostClocks()) -
         1;
}

double stallError(const LoopReport &Loop) {
  double Clocks = 0;
  for (const auto &[Position, I] : enumerate(Loop.Measured->Instructions)) {
    // Even without time stamps, a trace has all the time of a wait.
    const Operation &Op = Loop.op(Position);
    if (I.Stall && I.ModelledStall &&
        (Loop.Measured->isExact() || Op.Is == Kind::Wait || Op.isBarrier()))
      Clocks += I.Runs * std::abs(*I.ModelledStall - *I.Stall);
  }
  return Clocks / Loop.Measured->MostWaveClocks;
}

} // namespace coexec
