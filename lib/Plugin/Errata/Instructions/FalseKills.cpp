//===- FalseKills.cpp - Moves that kill a live register -------------------===//
//
// Two of LLVM's passes move the copy of a tuple without correcting its kill
// flags. A later pass could then take a live part for a free register.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "llvm/CodeGen/LiveRegUnits.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {

/// A copy that is sunk past an instruction that kills a part of its source
/// kills all of it, though the next block may need another part.
void clearKillsAfterCopies(MachineFunction &MF, RepairContext &) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  for (MachineBasicBlock &MBB : MF) {
    LiveRegUnits LiveOut(TRI);
    LiveOut.addLiveOuts(MBB);
    LiveRegUnits Copied(TRI);
    for (MachineInstr &MI : MBB) {
      for (MachineOperand &MO : MI.all_uses())
        if (MO.isKill() && !Copied.available(MO.getReg()))
          MO.setIsKill(false);
      for (const MachineOperand &MO : MI.all_defs())
        Copied.removeReg(MO.getReg());
      if (MI.isCopy() && !MI.getOperand(1).isKill() &&
          !LiveOut.available(MI.getOperand(0).getReg()) &&
          !LiveOut.available(MI.getOperand(1).getReg()))
        Copied.addReg(MI.getOperand(1).getReg());
    }
  }
}

/// A swap takes the place of the last of its three moves, which may be after
/// the move of another part that kills the tuple.
void clearKillsBeforeSwaps(MachineFunction &MF, RepairContext &) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  for (MachineBasicBlock &MBB : MF) {
    LiveRegUnits MovedInto(TRI);
    for (MachineInstr &MI : reverse(MBB)) {
      if (!MI.isMoveReg() && !MI.isMoveImmediate())
        continue;
      for (MachineOperand &MO : MI.implicit_operands())
        if (MO.isReg() && MO.isKill() && !MovedInto.available(MO.getReg()))
          MO.setIsKill(false);
      MovedInto.addReg(MI.getOperand(0).getReg());
    }
  }
}

} // namespace coexec
