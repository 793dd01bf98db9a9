//===- Conventions.cpp - What a function's author relies on ---------------===//

#include "coexec/Plugin/Lowering/Conventions.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Model/Hazards.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;

namespace coexec {
namespace {

/// The lines of \p Asm without comments, in lower case.
SmallVector<std::string> statementsOf(const MachineInstr &Asm) {
  SmallVector<std::string> Statements;
  for (const StringRef Line :
       split(Asm.getOperand(InlineAsm::MIOp_AsmString).getSymbolName(), '\n')) {
    const StringRef Code = Line.split(';').first.split("//").first.trim();
    if (!Code.empty())
      Statements.push_back(Code.lower());
  }
  return Statements;
}

/// Waits and barriers neither start a hazard nor depend on a distance.
bool onlySynchronises(StringRef Statement) {
  return Statement.starts_with("s_wait") || Statement.starts_with("s_barrier");
}

/// Whether a wait in assembly may leave operations outstanding.
bool mayCount(StringRef Statement) {
  if (!Statement.consume_front("s_wait"))
    return false;
  const StringRef Operands = Statement.drop_until(isSpace);
  return Operands.find_first_of("123456789$") != StringRef::npos;
}

bool isPipelineHint(const MachineInstr &MI) {
  return is(MI, OpcodeTrait::PipelineHint);
}

} // namespace

Conventions::Conventions(const MachineFunction &MF, InstructionSet &Isa,
                         bool OverruleHints)
    : OverruleHints(OverruleHints) {
  for (const MachineBasicBlock &MBB : MF) {
    if (!OverruleHints)
      freezeHintedRegions(MBB);
    for (const MachineInstr &MI : MBB) {
      if (!MI.isInlineAsm()) {
        noteWaits(MI, Isa);
        continue;
      }
      const SmallVector<std::string> Statements = statementsOf(MI);
      HasAssembly |= !Statements.empty();
      if (any_of(Statements, mayCount))
        Counted = (1U << NumCounters) - 1;
      if (!all_of(Statements, onlySynchronises))
        freezeAroundAssembly(MI, Isa);
    }
  }
}

void Conventions::noteWaits(const MachineInstr &MI, InstructionSet &Isa) {
  std::optional<Instruction> I = Isa.describe(MI.getOpcode());
  if (!I || I->Op.Is != Kind::Wait)
    return;
  for (const MachineOperand &MO : MI.explicit_operands())
    if (MO.isImm())
      applyImmediate(Isa.gpu(), I->Opcode, MO.getImm(), I->Op);
  for (unsigned C = 0; C < NumCounters; ++C)
    if (I->Op.Waits.allowed(static_cast<Counter>(C)) != 0)
      Counted |= 1U << C;
}

/// LLVM pads no hazard into or out of assembly, so whatever distances it left
/// may be what keeps the kernel right. Freezes as far as a hazard can reach.
void Conventions::freezeAroundAssembly(const MachineInstr &Asm,
                                       InstructionSet &Isa) {
  Frozen.insert(&Asm);
  for (const bool Forward : {true, false}) {
    struct Walk {
      const MachineBasicBlock *MBB;
      const MachineInstr *Next;
      unsigned States;
    };
    const auto Beyond = [&](const MachineInstr &MI) {
      return Forward ? MI.getNextNode() : MI.getPrevNode();
    };
    SmallVector<Walk> Walks{{Asm.getParent(), Beyond(Asm), 0}};
    DenseMap<const MachineBasicBlock *, unsigned> Nearest;
    while (!Walks.empty()) {
      auto [MBB, MI, States] = Walks.pop_back_val();
      for (; MI && States < MaxWaitStates; MI = Beyond(*MI)) {
        Frozen.insert(MI);
        const std::optional<Instruction> I = Isa.describe(MI->getOpcode());
        if (I && !MI->isMetaInstruction() && !MI->isBundle() &&
            !MI->isInlineAsm())
          States += providedWaitStates(Isa.gpu(), I->Op);
      }
      for (const MachineBasicBlock *Next :
           Forward ? MBB->successors() : MBB->predecessors()) {
        unsigned &Best = Nearest.try_emplace(Next, MaxWaitStates).first->second;
        if (States >= Best)
          continue;
        Best = States;
        const MachineInstr *First = nullptr;
        if (!Next->empty())
          First = Forward ? &Next->instr_front() : &Next->instr_back();
        Walks.push_back({Next, First, States});
      }
    }
  }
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
