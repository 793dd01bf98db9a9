//===- Conventions.cpp - What a function's author relies on ---------------===//

#include "coexec/Plugin/Constraints/Conventions.h"
#include "coexec/Model/Hazards.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

bool isPipelineHint(const MachineInstr &MI) {
  return is(MI, OpcodeTrait::PipelineHint);
}

} // namespace

Conventions::Conventions(const MachineFunction &MF, InstructionSet &Isa,
                         Overruled Hints)
    : Hints(Hints) {
  Translator Translate(Isa, MF);
  for (const MachineBasicBlock &MBB : MF) {
    if (Hints == Overruled::Nothing)
      freezeHintedRegions(MBB);
    for (const MachineInstr &MI : MBB) {
      if (is(MI, Kind::Wait))
        noteWaits(Translate.translate(MI).Op);
      if (!MI.isInlineAsm())
        continue;
      for (const StatementPart &Part : partsOf(MI, Isa))
        noteWaits(Part.Timing.Op);
      if (whyOpaque(MI).empty())
        continue;
      Opaque = Opaque ? Opaque : &MI;
      Counted = (1U << NumCounters) - 1;
      freezeAroundAssembly(MI, Isa);
    }
  }
}

bool Conventions::overrules(const MachineInstr &MI) const {
  return Hints >=
         (isPipelineHint(MI) ? Overruled::SpeedHints : Overruled::AllHints);
}

void Conventions::noteWaits(const Operation &Op) {
  for (unsigned C = 0; C < NumCounters; ++C)
    if (Op.Waits.allowed(static_cast<Counter>(C)) != 0)
      Counted |= 1U << C;
}

/// Nobody pads a hazard into or out of opaque assembly, so the distances that
/// LLVM left may be what keeps the kernel right. Freezes as far as a hazard can
/// reach.
void Conventions::freezeAroundAssembly(const MachineInstr &Asm,
                                       InstructionSet &Isa) {
  Frozen.insert(&Asm);
  for (const bool Forward : {true, false})
    followPaths(&Asm, Forward, [&](const MachineInstr &MI, unsigned &States) {
      Frozen.insert(&MI);
      const std::optional<Instruction> I = Isa.describe(MI.getOpcode());
      if (I && !MI.isMetaInstruction() && !MI.isBundle() && !MI.isInlineAsm())
        States += providedWaitStates(Isa.gpu(), I->Op);
      return States < MaxWaitStates;
    });
}

/// A hint governs everything between two of LLVM's scheduling boundaries.
void Conventions::freezeHintedRegions(const MachineBasicBlock &MBB) {
  if (none_of(MBB, isPipelineHint))
    return;
  const MachineFunction &MF = *MBB.getParent();
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  for (auto Begin = MBB.instr_begin(); Begin != MBB.instr_end();) {
    const auto End = std::find_if(
        std::next(Begin), MBB.instr_end(), [&](const MachineInstr &MI) {
          return !MI.isInsideBundle() &&
                 (MI.isCall() || TII.isSchedulingBoundary(MI, &MBB, MF));
        });
    if (std::any_of(Begin, End, isPipelineHint))
      for (const MachineInstr &MI : make_range(Begin, End))
        Frozen.insert(&MI);
    Begin = End;
  }
}

} // namespace coexec
