//===- GuardSplitting.cpp - Parts a guarded load from its use -------------===//

#include "coexec/Plugin/Transforms/Branches/GuardSplitting.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Transforms/Blocks.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

auto guardOf(const Conditional &If) {
  return make_range(MachineBasicBlock::iterator(If.SavesExec), If.Head->end());
}

/// Whether running the guard again gives the same lanes.
bool keepsCondition(const Conditional &If) {
  return none_of(*If.Blocks.front(),
                 [&](const MachineInstr &MI) {
                   return any_of(MI.all_defs(), [&](const MachineOperand &MO) {
                     return MO.getReg().isVirtual() &&
                            any_of(guardOf(If), [&](const MachineInstr &Part) {
                              return Part.readsVirtualRegister(MO.getReg());
                            });
                   });
                 }) &&
         all_of(guardOf(If), [](const MachineInstr &Part) {
           const MachineRegisterInfo &MRI = Part.getMF()->getRegInfo();
           return all_of(Part.all_uses(), [&](const MachineOperand &MO) {
             return MO.getReg().isVirtual() || MRI.isReserved(MO.getReg());
           });
         });
}

/// The instructions that would wait for a load since the last such one. SCC and
/// VCC cannot live across a guard.
SmallVector<MachineInstr *> findFirstUses(MachineBasicBlock &MBB) {
  const MachineRegisterInfo &MRI = MBB.getParent()->getRegInfo();
  const auto IsStatus = [&](const MachineOperand &MO) {
    return MO.getReg().isPhysical() && !MRI.isReserved(MO.getReg());
  };
  DenseSet<const MachineInstr *> NeedsStatus;
  SmallDenseSet<Register> Live;
  for (const MachineInstr &MI : reverse(MBB)) {
    for (const MachineOperand &MO : make_filter_range(MI.all_defs(), IsStatus))
      Live.erase(MO.getReg());
    for (const MachineOperand &MO : make_filter_range(MI.all_uses(), IsStatus))
      Live.insert(MO.getReg());
    if (!Live.empty())
      NeedsStatus.insert(&MI);
  }
  SmallVector<MachineInstr *> Found;
  DenseSet<Register> Loading;
  for (MachineInstr &MI : instructionsWithoutDebug(MBB.begin(), MBB.end())) {
    if (!NeedsStatus.contains(&MI) &&
        any_of(MI.all_uses(), [&](const MachineOperand &MO) {
          return Loading.contains(MO.getReg()) && !MO.isTied();
        })) {
      Found.push_back(&MI);
      Loading.clear();
    }
    if (is(MI, Kind::Memory) && MI.mayLoad() && !accessesScratch(MI))
      for (const MachineOperand &MO : MI.defs())
        Loading.insert(MO.getReg());
  }
  return Found;
}

/// What the first half leaves for the second needs a value where it is skipped.
void defineValuesAcross(const Conditional &If, ArrayRef<MachineInstr *> Cuts,
                        const LiveIntervals &LIS) {
  const SlotIndex Start = LIS.getInstructionIndex(*If.SavesExec);
  SetVector<Register> Across;
  for (const MachineInstr &MI : *If.Blocks.front())
    for (const MachineOperand &MO : MI.all_defs())
      if (const Register R = MO.getReg();
          R.isVirtual() && !LIS.getInterval(R).liveAt(Start) &&
          any_of(Cuts, [&](const MachineInstr *Cut) {
            return LIS.getInterval(R).liveAt(LIS.getInstructionIndex(*Cut));
          }))
        Across.insert(R);
  const TargetInstrInfo &TII =
      *If.Head->getParent()->getSubtarget().getInstrInfo();
  for (const Register R : Across)
    BuildMI(*If.Head, If.SavesExec, {}, TII.get(TargetOpcode::IMPLICIT_DEF), R);
}

/// Returns the conditional of the second half, which starts at \p Cut.
Conditional splitBefore(const Conditional &If, MachineInstr &Cut) {
  MachineBasicBlock &First = *If.Blocks.front();
  MachineFunction &MF = *First.getParent();
  makeBranchesExplicit(*If.Head);
  makeBranchesExplicit(First);
  MachineBasicBlock &Second =
      *MF.CreateMachineBasicBlock(First.getBasicBlock());
  MachineBasicBlock &Middle =
      *MF.CreateMachineBasicBlock(First.getBasicBlock());
  MF.insert(std::next(First.getIterator()), &Second);
  MF.insert(Second.getIterator(), &Middle);
  Second.splice(Second.end(), &First, Cut, First.end());
  Second.transferSuccessors(&First);
  First.addSuccessor(&Middle, BranchProbability::getOne());

  MF.cloneMachineInstrBundle(Middle, Middle.end(), *If.RestoresExec);
  copyInstructions(If.SavesExec, If.Head->end(), Middle, Middle.end());
  for (auto To = If.Head->succ_begin(); To != If.Head->succ_end(); ++To)
    Middle.copySuccessor(If.Head, To);
  Middle.ReplaceUsesOfBlockWith(&First, &Second);
  If.Head->ReplaceUsesOfBlockWith(If.Join, &Middle);
  return {&Middle,
          {&Second},
          If.Join,
          Middle.front().getNextNode(),
          If.RestoresExec};
}

} // namespace

bool splitAfterLoads(ArrayRef<Conditional> Conditionals,
                     const LiveIntervals &LIS) {
  bool HasSplit = false;
  for (Conditional If : Conditionals) {
    if (!If.SavesExec || If.Blocks.size() != 1 || !keepsCondition(If))
      continue;
    const SmallVector<MachineInstr *> Cuts = findFirstUses(*If.Blocks.front());
    defineValuesAcross(If, Cuts, LIS);
    for (MachineInstr *Cut : Cuts)
      If = splitBefore(If, *Cut);
    HasSplit |= !Cuts.empty();
  }
  return HasSplit;
}

} // namespace coexec
