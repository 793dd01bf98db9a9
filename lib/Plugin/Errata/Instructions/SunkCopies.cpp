//===- SunkCopies.cpp - Copies that kill a live register ------------------===//
//
// When LLVM sinks a copy of a tuple past an instruction that kills a part of
// it, the copy kills the whole tuple, though the next block may need another
// part. A later pass could then take that part for a free register.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "llvm/CodeGen/LiveRegUnits.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {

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

} // namespace coexec
