//===- Selectors.cpp - Which half of a source a result takes --------------===//

#include "coexec/Plugin/Errata/Instructions/Selectors.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {

Register moveToRegister(MachineInstr &User, const MCInstrDesc &Move,
                        const MachineOperand &Value) {
  MachineFunction &MF = *User.getMF();
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  const TargetRegisterClass *Class = STI.getRegisterInfo()->getRegClass(
      STI.getInstrInfo()->getOpRegClassID(Move.operands().front()));
  const Register Result = MF.getRegInfo().createVirtualRegister(Class);
  BuildMI(*User.getParent(), User, User.getDebugLoc(), Move, Result).add(Value);
  return Result;
}

} // namespace coexec
