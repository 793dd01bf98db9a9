//===- Blocks.cpp - Edits of control flow before allocation ---------------===//

#include "coexec/Plugin/Transforms/Blocks.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

bool onlyJumps(const MachineBasicBlock &MBB) {
  return MBB.succ_size() == 1 &&
         all_of(MBB.terminators(), [](const MachineInstr &MI) {
           return MI.isUnconditionalBranch() || MI.isDebugInstr();
         });
}

/// Returns whether nothing leads to \p MBB any more.
bool bypassOrMerge(MachineBasicBlock &MBB) {
  if (MBB.pred_size() != 1 || MBB.hasAddressTaken() || !MBB.livein_empty())
    return false;
  MachineBasicBlock &Before = **MBB.pred_begin();
  if (onlyJumps(MBB) && MBB.getFirstNonDebugInstr()->isTerminator() &&
      !Before.isSuccessor(*MBB.succ_begin())) {
    Before.ReplaceUsesOfBlockWith(&MBB, *MBB.succ_begin());
    MBB.removeSuccessor(MBB.succ_begin());
    return true;
  }
  // The allocator looks at the start of a block for what restores EXEC.
  const auto First = MBB.getFirstNonDebugInstr();
  if (!onlyJumps(Before) ||
      MBB.getParent()->getSubtarget().getInstrInfo()->isBasicBlockPrologue(
          *First))
    return false;
  Before.erase(Before.getFirstTerminator(), Before.end());
  Before.splice(Before.end(), &MBB, MBB.begin(), MBB.end());
  Before.removeSuccessor(&MBB);
  Before.transferSuccessors(&MBB);
  return true;
}

} // namespace

void makeBranchesExplicit(MachineBasicBlock &MBB) {
  const auto Last = MBB.getLastNonDebugInstr();
  if (MachineBasicBlock *Next = MBB.getNextNode();
      Next && MBB.isSuccessor(Next) &&
      (Last == MBB.end() || !Last->isBarrier()))
    MBB.getParent()->getSubtarget().getInstrInfo()->insertUnconditionalBranch(
        MBB, Next, {});
}

void straighten(const MachineLoop &Loop) {
  for (MachineBasicBlock *MBB : Loop.blocks())
    makeBranchesExplicit(*MBB);
  for (MachineBasicBlock *MBB : drop_begin(Loop.blocks()))
    if (bypassOrMerge(*MBB))
      MBB->eraseFromParent();
}

void copyInstructions(MachineBasicBlock::iterator Begin,
                      MachineBasicBlock::iterator End, MachineBasicBlock &To,
                      MachineBasicBlock::iterator Place) {
  // The copies may go into the range itself.
  for (const MachineInstr *MI :
       to_vector(make_pointer_range(make_range(Begin, End))))
    To.getParent()->cloneMachineInstrBundle(To, Place, *MI);
}

void reanalyse(MachineFunction &MF, const Analyses &Facts) {
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : MBB.instrs()) {
      for (MachineOperand &MO : MI.operands()) {
        if (!MO.isReg() || !MO.getReg().isVirtual() || MO.isDebug())
          continue;
        if (MO.isDef())
          MO.setIsDead(false);
        else
          MO.setIsKill(false);
      }
    }
  }
  Facts.Dominators->recalculate(MF);
  Facts.Loops.calculate(*Facts.Dominators);
  LiveIntervals &LIS = *Facts.Intervals;
  LIS.getSlotIndexes()->reanalyze(MF);
  LIS.reanalyze(MF);
  for (const unsigned N : seq(MF.getRegInfo().getNumVirtRegs())) {
    SmallVector<LiveInterval *> Pieces;
    if (const Register R = Register::index2VirtReg(N); LIS.hasInterval(R))
      LIS.splitSeparateComponents(LIS.getInterval(R), Pieces);
  }
}

} // namespace coexec
