//===- BankSwitches.cpp - Makes gfx1250's bank switches take effect -------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Resources.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {

bool writesMode(const MachineInstr &MI) {
  constexpr int64_t Mode = 1;
  return is(MI, OpcodeTrait::SetsHardwareRegister) &&
         (MI.getOperand(1).getImm() & 63) == Mode;
}

void anchorBankSwitches(MachineFunction &MF, RepairContext &Context) {
  constexpr unsigned OneBank = EncodedFields::BankSize;
  if (!Context.Isa.gpu().HasRegisterBanks ||
      resourcesOf(MF, Context.Isa, {}).VectorRegisters <= OneBank)
    return;
  const MCInstrDesc &Marker =
      MF.getSubtarget().getInstrInfo()->get(TargetOpcode::KILL);
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (is(MI, OpcodeTrait::Barrier))
        BuildMI(MBB, std::next(MachineBasicBlock::iterator(MI)),
                MI.getDebugLoc(), Marker);
}

void guardBanksFromModeWrites(MachineFunction &MF, RepairContext &Context) {
  if (!Context.Isa.gpu().HasRegisterBanks)
    return;
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  bool JustWroteMode = false; // It carries over where a block falls through.
  for (MachineBasicBlock &MBB : MF) {
    int64_t Banks = 0; // LLVM enters each block with all selectors at 0.
    for (MachineInstr &MI : MBB.instrs()) {
      if (MI.isMetaInstruction() || MI.isBundle() || isEmptyAssembly(MI))
        continue;
      if (is(MI, Kind::BankSwitch)) {
        if (JustWroteMode)
          TII.insertNoop(MBB, getBundleStart(MI.getIterator()));
        Banks = MI.getOperand(0).getImm() & 0xff;
      }
      JustWroteMode = writesMode(MI);
      if (!JustWroteMode)
        continue;
      if (const MachineOperand &Value = MI.getOperand(0); Value.isImm()) {
        // MODE has the same selectors in bits 12 to 19, the result's first.
        Banks = rotr<uint8_t>(Value.getImm() >> 12, 2);
        continue;
      }
      // LLVM puts the banks into a constant, but cannot into an SGPR. The next
      // round of this loop meets the new switch, and pads it.
      BuildMI(MBB, std::next(MI.getIterator()), MI.getDebugLoc(),
              Context.Isa.opcodeNamed(opcodes::SwitchBanks))
          .addImm(Banks << 8 | Banks);
    }
  }
}

} // namespace coexec
