//===- FinishedFunction.cpp - Shows a machine function to the judge -------===//

#include "coexec/Plugin/Lowering/FinishedFunction.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"

using namespace llvm;

namespace coexec {
namespace {

using TranslatedCallees =
    DenseMap<const FinishedFunction *, std::shared_ptr<const Kernel>>;

Kernel translate(const FinishedFunction &Function, InstructionSet &Isa,
                 TranslatedCallees &Done) {
  Kernel K;
  K.Model = Isa.gpu();
  K.Final = Function.Code;
  // An opaque statement counts as one scalar instruction.
  for (const verify::FinalInstruction &I : K.Final.Instructions)
    K.Code.push_back(
        (I.Desc ? Isa.translate(I.Inst) : std::nullopt)
            .value_or(Instruction{{}, simpleOperation(Kind::Scalar), {}, {}}));
  for (const unsigned Index : Function.ScratchAccesses)
    K.Code[Index].Op.Traits |= Scratch;
  for (const auto &[Index, Callee] : Function.Callees) {
    if (!Done.contains(Callee.get())) {
      auto Own = std::make_shared<Kernel>(translate(*Callee, Isa, Done));
      Done[Callee.get()] = std::move(Own);
    }
    K.Callees[Index] = Done[Callee.get()];
  }
  return K;
}

} // namespace

FinishedFunction::FinishedFunction(const FinalFunction &Final,
                                   const FinishedFunctions &Earlier)
    : Code(Final.code()) {
  Code.Target = findGpu(Code.Target->Name); // The function's own may not last.
  for (const auto [Index, MI] : enumerate(Final.instructions())) {
    if (Code[Index].Runs == verify::Pipeline::Memory && accessesScratch(*MI))
      ScratchAccesses.push_back(Index);
    if (const Function *Callee =
            Code[Index].has(verify::Call) ? calleeOf(*MI) : nullptr)
      if (auto Finished = Earlier.lookup(Callee->getName()))
        Callees[Index] = std::move(Finished);
  }
}

Kernel FinishedFunction::toKernel(InstructionSet &Isa) const {
  TranslatedCallees Done;
  return translate(*this, Isa, Done);
}

/// LLVM's own guesses stay near even, and give way to the rules in HotPath.h.
/// So do the exits of loops, whose probabilities do not survive a change of
/// their shape.
BranchOdds branchOddsOf(const FinalFunction &Final) {
  constexpr double LargestGuess = 0.7;
  const MachineBranchProbabilityInfo Probabilities;
  const ControlFlow Flow(Final.code());
  BranchOdds All;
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
      All[B.End - 1] = Odds;
  }
  return All;
}

} // namespace coexec
