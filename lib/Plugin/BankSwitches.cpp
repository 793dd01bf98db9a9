//===- BankSwitches.cpp - Avoids a gfx1250 miscompile in LLVM 22 ----------===//

#include "coexec/Plugin/BankSwitches.h"
#include "coexec/Plugin/MachineRegion.h"
#include "coexec/Plugin/Resources.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {

bool anchorBankSwitches(MachineFunction &MF, InstructionSet &Isa) {
  constexpr unsigned OneBank = EncodedFields::BankSize;
  if (Isa.gpu().Isa != Family::Gfx125 ||
      resourcesOf(MF, Isa, {}).VectorRegisters <= OneBank)
    return false;
  const MCInstrDesc &Marker =
      MF.getSubtarget().getInstrInfo()->get(TargetOpcode::KILL);
  bool Changed = false;
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (!opcodeName(MI).starts_with("S_BARRIER"))
        continue;
      BuildMI(MBB, std::next(MachineBasicBlock::iterator(MI)), MI.getDebugLoc(),
              Marker);
      Changed = true;
    }
  }
  return Changed;
}

} // namespace coexec
