//===- Outcome.cpp - Final code, against stock's --------------------------===//

#include "coexec/Plugin/Driver/Outcome.h"
#include "coexec/Assembly/Statement.h"
#include "coexec/Model/Simulation/Margin.h"
#include "coexec/Model/Simulation/Simulator.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "coexec/Schedule/Search/Scorer.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

/// One loop that stands for \p Parts, with as much matrix work as \p Original.
Outcome::Loop combine(ArrayRef<Outcome::Loop> Parts,
                      const Outcome::Loop &Original) {
  const double Work =
      sum_of(map_range(Parts, std::mem_fn(&Outcome::Loop::MatrixCycles)));
  const double Scale = Work != 0 && Original.MatrixCycles != 0
                           ? Original.MatrixCycles / Work
                           : 1;
  Outcome::Loop Sum = Original;
  Sum.Cycles = {};
  Sum.StressedCycles = Sum.Score = 0;
  for (const Outcome::Loop &Part : Parts) {
    for (const MemoryCondition C : MemoryConditions)
      Sum.Cycles[C] += Scale * Part.Cycles[C];
    Sum.StressedCycles += Scale * Part.StressedCycles;
    Sum.Score += Scale * Part.Score;
  }
  return Sum;
}

/// LLVM's probabilities, where they come from a profile or from the author. Its
/// own guesses stay near even, and give way to the rules in HotPath.h. So do
/// the exits of loops, whose probabilities do not survive a change of their
/// shape.
Assumptions assumptionsFor(const FinalFunction &Final,
                           const ControlFlow &Flow) {
  constexpr double LargestGuess = 0.7;
  const MachineBranchProbabilityInfo Probabilities;
  Assumptions Assumed;
  for (const ControlFlow::Block &B : Flow.blocks()) {
    const MachineInstr &Last = *Final.instructions()[B.End - 1];
    if (B.Loop == ControlFlow::NoLoop || B.Successors.size() != 2 ||
        !Last.getOperand(0).isMBB() || !all_of(B.Successors, [&](unsigned To) {
          return Flow.loops()[B.Loop].contains(To);
        }))
      continue;
    const BranchProbability Jumps = Probabilities.getEdgeProbability(
        Last.getParent(), Last.getOperand(0).getMBB());
    const double Odds = static_cast<double>(Jumps.getNumerator()) /
                        BranchProbability::getDenominator();
    if (std::max(Odds, 1 - Odds) > LargestGuess)
      Assumed.Odds[B.End - 1] = Odds;
  }
  return Assumed;
}

Outcome::Loop measureLoop(const Gpu &G, const HotPath &Path, Residency Waves,
                          const Settings &Asked) {
  Waves.Staggered = Path.Of->Staggered;
  const double Iterations = Path.Iterations;
  const double Typical = steadyStateCycles(G, Path.Steps, Waves);
  const bool FeelsStress = any_of(Path.Steps, [](const Step &S) {
    return S.Op.Is == Kind::Lds || S.Op.isBarrier();
  });
  Outcome::Loop Result{
      cyclesByCondition(G, Path.Steps, Waves, Typical),
      (FeelsStress ? steadyStateCycles(stressed(G), Path.Steps, Waves)
                   : Typical) /
          Iterations,
      matrixCycles(Path.Steps) / Iterations,
      transferCycles(under(G, MemoryCondition::Hbm), Path.Steps) / Iterations,
      resourceBound(G, Path.Steps, Waves.waves()).Cycles / Iterations,
      Path.Of->IsNest};
  Result.Steps = std::make_shared<StepList>(Path.Steps);
  Result.Iterations = Path.Iterations;
  Result.IsStaggered = Path.Of->Staggered;
  for (double &Cycles : Result.Cycles)
    Cycles /= Iterations;
  const auto Scored = [&](MemoryCondition C) {
    return steadyStateCycles(forScoring(G, C, Asked.Constants), Path.Steps,
                             Waves) /
           Iterations;
  };
  if (Asked.Level == Effort::Max)
    Result.Score = std::sqrt(Scored(MemoryCondition::Cached) *
                             Scored(MemoryCondition::Hbm));
  return Result;
}

/// We do not schedule loops without matrix work, but a different register
/// allocation can still add a cycle to one. That much is accepted.
bool differsOnlyByAllocation(const Outcome::Loop &Ours,
                             const Outcome::Loop &Stock) {
  return Stock.MatrixCycles == 0 &&
         all_of(MemoryConditions, [&](MemoryCondition C) {
           return Ours.Cycles[C] <= Stock.Cycles[C] + 1;
         });
}

std::string findClearLoss(const Outcome::Loop &Ours, const Outcome::Loop &Stock,
                          const Residency &Waves) {
  for (const MemoryCondition C : MemoryConditions)
    if (isClearlyFaster(Stock.Cycles[C], Ours.Cycles[C], Waves) &&
        Ours.Cycles[C] != 0 && !differsOnlyByAllocation(Ours, Stock))
      return formatv("under {0} memory a loop takes {1:F0} modelled cycles, "
                     "against stock's {2:F0}",
                     nameOf(C), Ours.Cycles[C], Stock.Cycles[C]);
  return "";
}

/// Why one of our loops is not to replace stock's; empty if it may.
std::string findShortfall(const Outcome::Loop &Ours, const Outcome::Loop &Stock,
                          const Residency &Waves) {
  if (differsOnlyByAllocation(Ours, Stock))
    return "";
  if (Ours.Cycles.typical() > Stock.Cycles.typical())
    return formatv(
        "a loop takes {0:F0} modelled cycles, against stock's {1:F0}",
        Ours.Cycles.typical(), Stock.Cycles.typical());
  // Where the bandwidth is the limit, both take the same time but for noise.
  if (std::string Loss = findClearLoss(Ours, Stock, Waves); !Loss.empty())
    return Loss;
  if (Ours.Cycles.typical() + Ours.StressedCycles >
      Stock.Cycles.typical() + Stock.StressedCycles)
    return "a loop loses more under stressed latencies than it gains";
  return "";
}

} // namespace

double Outcome::totalCycles() const {
  // A loop's cycles are the SIMD's for each wave's trip. While one wave waits
  // outside the loops, the others run too.
  double Sum = OtherCycles / Used.Waves.waves();
  for (const Loop &L : Loops)
    Sum += L.Depth == 0 ? L.Cycles.geometricMean() * NominalTrips : 0;
  return Sum;
}

double Outcome::totalScore() const {
  double Sum = totalCycles();
  for (const Loop &L : Loops)
    Sum += L.Depth == 0 ? 2 * L.Score * NominalTrips : 0;
  return Sum;
}

double Outcome::loopCycles() const {
  double Sum = 0;
  for (const Loop &L : Loops)
    Sum += L.MatrixCycles != 0 && !L.IsNest ? L.Cycles.typical() : 0;
  return Sum;
}

double Outcome::matrixCycles() const {
  double Sum = 0;
  for (const Loop &L : Loops)
    Sum += L.IsNest ? 0 : L.MatrixCycles;
  return Sum;
}

double Outcome::boundCycles() const {
  double Sum = 0;
  for (const Loop &L : Loops)
    Sum += L.MatrixCycles != 0 && !L.IsNest ? L.Bound : 0;
  return Sum;
}

Outcome measure(const MachineFunction &MF, const FinalFunction &Final,
                InstructionSet &Isa, const Settings &Asked,
                const Callees &Called) {
  const Gpu &G = Isa.gpu();
  Outcome Result;
  Result.Used = resourcesOf(MF, Isa, Asked, Called);
  Translator Translate(Isa, MF);
  std::vector<Instruction> Code;
  while (Code.size() < Final.code().size()) {
    const MachineInstr &MI = *Final.instructions()[Code.size()];
    if (MI.isInlineAsm() && !readStatement(MI)->isOpaque())
      append_range(Code, Translate.expand(MI));
    else
      Code.push_back(Translate.translate(MI));
  }

  const ControlFlow Flow(Final.code());
  SmallVector<const ControlFlow::Loop *> Around;
  for (const HotPath &Path :
       findHotPaths(G, Flow, Code, assumptionsFor(Final, Flow))) {
    Outcome::Loop &L = Result.Loops.emplace_back(
        measureLoop(G, Path, Result.Used.Waves, Asked));
    Result.SpillsInMatrixLoop |=
        L.MatrixCycles != 0 && !L.IsNest &&
        any_of(Path.Steps, [](const Step &S) { return S.Op.has(Scratch); });
    while (!Around.empty() && !Around.back()->contains(Path.Of->Header))
      Around.pop_back();
    L.Depth = Around.size();
    Around.push_back(Path.Of);
    L.Source =
        Final.instructions()[Flow.blocks()[Path.Of->Blocks.front()].Begin]
            ->getParent()
            ->getBasicBlock();
  }
  std::vector<Instruction> Others;
  for (const ControlFlow::Block &B : Flow.blocks())
    if (B.Loop == ControlFlow::NoLoop)
      append_range(Others, ArrayRef(Code).slice(B.Begin, B.End - B.Begin));
  Result.OtherCycles =
      straightLineCycles(G, toSteps(G, Others, /*IsLoop=*/false));
  return Result;
}

Outcome retimed(Outcome Measured, const Gpu &G, const Residency &Waves) {
  Measured.Used.Waves = Waves;
  for (Outcome::Loop &L : Measured.Loops) {
    const Residency Own{Waves.Groups, Waves.WavesPerGroup, L.IsStaggered};
    L.Cycles = cyclesByCondition(G, *L.Steps, Own,
                                 steadyStateCycles(G, *L.Steps, Own));
    for (double &Cycles : L.Cycles)
      Cycles /= L.Iterations;
  }
  return Measured;
}

Outcome withoutLoops(Outcome Stock, ArrayRef<const BasicBlock *> Removed) {
  std::vector<Outcome::Loop> &Loops = Stock.Loops;
  for (size_t Index = Loops.size(); Index-- > 0;) {
    const unsigned Depth = Loops[Index].Depth;
    if (Depth == 0 || Loops[Index].IsNest ||
        !is_contained(Removed, Loops[Index].Source))
      continue;
    Loops.erase(Loops.begin() + Index);
    find_if(reverse(MutableArrayRef(Loops).take_front(Index)),
            [&](const Outcome::Loop &L) { return L.Depth < Depth; })
        ->IsNest = false;
  }
  return Stock;
}

double leastGain(const Outcome &Ours, const Outcome &Other, double Wanted) {
  const auto Sum = [](const Outcome &Code, auto Figure) {
    double Cycles = 0;
    for (const Outcome::Loop &L : Code.Loops)
      Cycles += L.Depth == 0 && L.MatrixCycles != 0 ? Figure(L) : 0;
    return Cycles;
  };
  const double HbmBound = Sum(Other, std::mem_fn(&Outcome::Loop::HbmBound));
  double Least = std::numeric_limits<double>::max();
  for (const MemoryCondition C : MemoryConditions) {
    const auto Cycles = [&](const Outcome::Loop &L) { return L.Cycles[C]; };
    const double Before = Sum(Other, Cycles);
    if (Before == 0)
      return Other.OtherCycles / Ours.OtherCycles;
    if (C != MemoryCondition::Hbm || Before >= Wanted * HbmBound)
      Least = std::min(Least, Before / Sum(Ours, Cycles));
  }
  return Least;
}

Outcome perStockIteration(Outcome Ours, const Outcome &Stock) {
  std::vector<Outcome::Loop> Matched;
  ArrayRef<Outcome::Loop> Left = Ours.Loops;
  for (const auto &[Index, Original] : enumerate(Stock.Loops)) {
    const size_t LaterLoops = Stock.Loops.size() - Index - 1;
    if (Left.size() <= LaterLoops)
      return Ours;
    size_t Parts = 1;
    while (Left.size() - Parts > LaterLoops &&
           Left[Parts].Source == Left.front().Source)
      ++Parts;
    Matched.push_back(combine(Left.take_front(Parts), Original));
    Left = Left.drop_front(Parts);
  }
  if (Left.empty())
    Ours.Loops = std::move(Matched);
  return Ours;
}

bool hasEqualLoops(const Outcome &Ours, const Outcome &Stock) {
  const auto AreEqual = [&](const Outcome::Loop &A, const Outcome::Loop &B) {
    const auto [Less, More] =
        std::minmax({A.Cycles.geometricMean(), B.Cycles.geometricMean()});
    return !isClearlyFaster(Less, More, Stock.Used.Waves);
  };
  return !Stock.Loops.empty() &&
         std::ranges::equal(Ours.Loops, Stock.Loops, AreEqual);
}

std::string findFault(const Outcome &Ours, const Resources &Allowed) {
  if (!Ours.Fault.empty())
    return "the verifier rejects it, since " + Ours.Fault;
  return findExcess(Ours.Used, Allowed);
}

std::string findClearLoss(const Outcome &Ours, const Outcome &Stock) {
  for (const auto &[Mine, Theirs] : zip_equal(Ours.Loops, Stock.Loops))
    if (std::string Loss = findClearLoss(Mine, Theirs, Stock.Used.Waves);
        !Loss.empty())
      return Loss;
  return "";
}

std::string findShortfall(const Outcome &Ours, const Outcome &Stock) {
  if (std::string Reason = findFault(Ours, Stock.Used); !Reason.empty())
    return Reason;
  if (Ours.Loops.size() != Stock.Loops.size())
    return "its loops differ from stock's";
  for (const auto &[Mine, Theirs] : zip_equal(Ours.Loops, Stock.Loops))
    if (std::string Reason = findShortfall(Mine, Theirs, Stock.Used.Waves);
        !Reason.empty())
      return Reason;
  if (!isClearlyFaster(Ours.totalCycles(), Stock.totalCycles(),
                       Stock.Used.Waves))
    return "it is not clearly faster than stock";
  return "";
}

} // namespace coexec
