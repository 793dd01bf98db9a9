//===- Outcome.cpp - Final code, against stock's --------------------------===//

#include "coexec/Plugin/Driver/Outcome.h"
#include "coexec/Model/Margin.h"
#include "coexec/Model/Simulator.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

/// One loop that stands for \p Parts, with as much matrix work as \p Original.
Outcome::Loop combine(ArrayRef<Outcome::Loop> Parts,
                      const Outcome::Loop &Original) {
  Outcome::Loop Sum = Original;
  Sum.Cycles = Sum.StressedCycles = 0;
  double Work = 0;
  for (const Outcome::Loop &Part : Parts) {
    Sum.Cycles += Part.Cycles;
    Sum.StressedCycles += Part.StressedCycles;
    Work += Part.MatrixCycles;
  }
  if (Work != 0 && Original.MatrixCycles != 0) {
    Sum.Cycles *= Original.MatrixCycles / Work;
    Sum.StressedCycles *= Original.MatrixCycles / Work;
  }
  return Sum;
}

} // namespace

double Outcome::totalCycles() const {
  double Sum = OtherCycles;
  for (const Loop &L : Loops)
    Sum += L.Cycles * std::pow(NominalTrips, L.Depth);
  return Sum;
}

double Outcome::loopCycles() const {
  double Sum = 0;
  for (const Loop &L : Loops)
    Sum += L.MatrixCycles != 0 ? L.Cycles : 0;
  return Sum;
}

unsigned Outcome::matrixCycles() const {
  unsigned Sum = 0;
  for (const Loop &L : Loops)
    Sum += L.MatrixCycles;
  return Sum;
}

Outcome measure(MachineFunction &MF, const MachineLoopInfo &Loops,
                InstructionSet &Isa, const Settings &Asked) {
  Outcome Result;
  Result.Used = resourcesOf(MF, Isa, Asked);
  Translator Translate(Isa, MF);
  for (const MachineRegion &Where : findRegions(MF, Loops)) {
    std::vector<Instruction> Code;
    for (const MachineBasicBlock *MBB : Where.Blocks)
      for (const MachineInstr &MI : MBB->instrs())
        if (!MI.isMetaInstruction() && !MI.isBundle())
          Code.push_back(Translate.translate(MI));
    const StepList Steps = toSteps(Isa.gpu(), Code, Where.IsLoop);
    Residency Waves = Result.Used.Waves;
    Waves.Staggered = Where.Staggered;
    if (Where.IsLoop)
      Result.Loops.push_back(
          {steadyStateCycles(Isa.gpu(), Steps, Waves),
           steadyStateCycles(stressed(Isa.gpu()), Steps, Waves),
           matrixCycles(Steps), Where.LoopDepth,
           Where.Blocks.front()->getBasicBlock()});
    else
      Result.OtherCycles += straightLineCycles(Isa.gpu(), Steps) *
                            std::pow(NominalTrips, Where.LoopDepth);
  }
  return Result;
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
  for (const auto &[Mine, Theirs] : zip_equal(Ours.Loops, Stock.Loops)) {
    if (Mine.Cycles > Theirs.Cycles)
      return formatv(
          "a loop takes {0:F0} modelled cycles, against stock's {1:F0}",
          Mine.Cycles, Theirs.Cycles);
    if (Mine.Cycles + Mine.StressedCycles >
        Theirs.Cycles + Theirs.StressedCycles)
      return "a loop loses more under stressed latencies than it gains";
  }
  if (!isClearlyFaster(Ours.totalCycles(), Stock.totalCycles(),
                       Stock.Used.Waves))
    return "it is not clearly faster than stock";
  return "";
}

} // namespace coexec
