//===- BlockPrologues.cpp - Keeps spills below the restore of EXEC --------===//
//
// Where a divergent branch joins, the block starts by restoring EXEC. The
// allocator puts a block's vector copies and spills after its "prologue", by
// which it means leading writes of EXEC and SGPR spills. Any other instruction
// that the SGPR allocator has put there ends the prologue early:
//
//   s0 = S_LOAD_DWORD ...        rematerialised, and not part of a prologue
//   exec = S_OR_B64 exec, s[8:9]
//
// A spill then goes above both, and stores only the lanes of one branch. So
// while VGPRs are allocated, such instructions claim to write EXEC too.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// Null if \p MI does not write EXEC.
const MachineOperand *findWriteOfExec(const MachineInstr &MI) {
  const TargetRegisterInfo &TRI = *MI.getMF()->getSubtarget().getRegisterInfo();
  for (const MachineOperand &MO : MI.all_defs())
    if (MO.getReg().isPhysical() &&
        StringRef(TRI.getName(MO.getReg())).starts_with("EXEC"))
      return &MO;
  return nullptr;
}

/// Only the registers that hold a value for each lane are still virtual.
bool worksOnLanes(const MachineInstr &MI) {
  return MI.isCall() || MI.isInlineAsm() ||
         any_of(MI.operands(), [](const MachineOperand &MO) {
           return MO.isReg() && MO.getReg().isVirtual();
         });
}

/// The last instruction that brings lanes back before any work on them; null
/// if there is none.
MachineInstr *findRestore(MachineBasicBlock &MBB) {
  MachineInstr *Restore = nullptr;
  bool InWholeWaveCode = false;
  for (MachineInstr &MI :
       instructionsWithoutDebug(MBB.begin(), MBB.getFirstTerminator())) {
    if (worksOnLanes(MI))
      break;
    if (!findWriteOfExec(MI))
      continue;
    // Whole-wave code turns all lanes on with a constant, and its next write of
    // EXEC only undoes that.
    const bool Enters = MI.getOperand(1).isImm();
    if (std::exchange(InWholeWaveCode, Enters) || Enters)
      continue;
    if (!is(MI, OpcodeTrait::MayWidenMask))
      break;
    Restore = &MI;
  }
  return Restore;
}

} // namespace

void extendPrologues(MachineFunction &MF, RepairContext &Context) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  for (MachineBasicBlock &MBB : MF) {
    MachineInstr *Restore = findRestore(MBB);
    if (!Restore)
      continue;
    const Register Exec = findWriteOfExec(*Restore)->getReg();
    for (MachineInstr &MI : instructionsWithoutDebug(
             MBB.begin(), MachineBasicBlock::iterator(Restore))) {
      if (TII.isBasicBlockPrologue(MI))
        continue;
      Context.InPrologues.emplace_back(&MI, MI.getOpcode());
      // LLVM takes no COPY for part of a prologue, whatever it writes.
      if (MI.isCopy())
        MI.setDesc(TII.get(TargetOpcode::KILL));
      MI.addOperand(
          MachineOperand::CreateReg(Exec, /*isDef=*/true, /*isImp=*/true));
    }
  }
}

void shortenPrologues(MachineFunction &MF, RepairContext &Context) {
  for (const auto &[MI, Opcode] : std::exchange(Context.InPrologues, {})) {
    MI->removeOperand(MI->getNumOperands() - 1);
    MI->setDesc(MF.getSubtarget().getInstrInfo()->get(Opcode));
  }
}

} // namespace coexec
