//===- SimpleLoop.cpp - Loops whose code can move out of them -------------===//

#include "coexec/Plugin/Transforms/Loops/SimpleLoop.h"
#include "coexec/Plugin/Lowering/Reorder.h"
#include "coexec/Plugin/Transforms/Blocks.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {

bool isSimpleLoop(const MachineRegion &Where, InstructionSet &Isa) {
  MachineBasicBlock &Loop = *Where.Blocks.front();
  if (!Where.IsLoop || Where.Blocks.size() != 1 || Loop.succ_size() != 2 ||
      Loop.isEntryBlock() || Loop.hasAddressTaken() || !Loop.livein_empty() ||
      !exitOf(Loop).livein_empty() ||
      !all_of(Loop.terminators(), [](const MachineInstr &MI) {
        return is(MI, OpcodeTrait::UniformBranch);
      }))
    return false;
  return none_of(Loop, [&](const MachineInstr &MI) {
    if ((MI.isBundle() && !isFoldedBranch(MI)) || MI.isNotDuplicable() ||
        MI.isCall() || MI.isPosition())
      return true;
    // A statement that we understand has restored EXEC.
    return !MI.isInlineAsm() &&
           any_of(MI.all_defs(), [&](const MachineOperand &MO) {
             return MO.getReg().isPhysical() && Isa.isControl(MO.getReg());
           });
  });
}

MachineBasicBlock &exitOf(MachineBasicBlock &Loop) {
  return **find_if(Loop.successors(),
                   [&](const MachineBasicBlock *To) { return To != &Loop; });
}

MachineBasicBlock &addPreheader(MachineBasicBlock &Loop) {
  MachineFunction &MF = *Loop.getParent();
  MachineBasicBlock &New = *MF.CreateMachineBasicBlock(Loop.getBasicBlock());
  MF.insert(Loop.getIterator(), &New);
  for (MachineBasicBlock *From : to_vector(Loop.predecessors()))
    if (From != &Loop)
      From->ReplaceUsesOfBlockWith(&Loop, &New);
  New.addSuccessor(&Loop, BranchProbability::getOne());
  makeBranchesExplicit(New);
  return New;
}

bool isArithmetic(const MachineInstr &MI) {
  return !MI.mayLoadOrStore() && !MI.hasUnmodeledSideEffects() &&
         !MI.isConvergent() && !MI.isInlineAsm() && !MI.isBundled() &&
         !MI.isTerminator() && MI.getNumOperands() != 0 &&
         !holdsMatrixWork(MI) && !is(MI, OpcodeTrait::WholeWave);
}

SmallVector<MachineInstr *, 1> writersIn(const MachineBasicBlock &MBB,
                                         Register R) {
  SmallVector<MachineInstr *, 1> Found;
  for (MachineInstr &MI : MBB.getParent()->getRegInfo().def_instructions(R))
    if (MI.getParent() == &MBB && !is_contained(Found, &MI))
      Found.push_back(&MI);
  return Found;
}

void eraseDeadArithmetic(MachineBasicBlock &Copy, LiveIntervals &LIS) {
  const MachineRegisterInfo &MRI = Copy.getParent()->getRegInfo();
  const auto IsTracked = [&](const MachineOperand &MO) {
    return MO.isReg() && MO.getReg().isPhysical() &&
           (MO.isDef() || !MRI.isReserved(MO.getReg()));
  };
  for (MachineInstr &MI : make_early_inc_range(reverse(Copy))) {
    if (MI.isMetaInstruction() || !isArithmetic(MI) || !MI.allDefsAreDead() ||
        any_of(MI.operands(), IsTracked))
      continue;
    SmallSetVector<Register, 4> Named;
    for (const MachineOperand &MO : MI.operands())
      if (MO.isReg() && MO.getReg().isVirtual())
        Named.insert(MO.getReg());
    LIS.RemoveMachineInstrFromMaps(MI);
    MI.eraseFromParent();
    for (const Register R : Named)
      recomputeInterval(R, LIS);
  }
}

void dropDebugValues(const MachineBasicBlock &MBB, Register R) {
  const auto Users = to_vector(
      make_pointer_range(MBB.getParent()->getRegInfo().use_instructions(R)));
  for (MachineInstr *MI : Users)
    if (MI->isDebugValue() && MI->getParent() == &MBB)
      MI->setDebugValueUndef();
}

} // namespace coexec
