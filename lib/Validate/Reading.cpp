//===- Reading.cpp - How the proof has to read a function -----------------===//

#include "coexec/Check/Reordering.h"
#include "coexec/Check/Walks.h"
#include "coexec/Validate/Cells.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec::validate {
namespace {

bool namesHalf(const MachineOperand &MO, const MachineRegisterInfo &MRI) {
  const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
  if (MO.getReg().isVirtual())
    return MO.getSubReg() != 0
               ? TRI.getSubRegIdxSize(MO.getSubReg()) == 16
               : TRI.getRegSizeInBits(*MRI.getRegClass(MO.getReg())) == 16;
  const StringRef Name = TRI.getName(MO.getReg());
  return Name.ends_with("_LO16") || Name.ends_with("_HI16");
}

/// Only a constant can give EXEC a lane that it has never had.
bool mayWidenExec(const MachineInstr &MI, const TargetRegisterInfo &TRI) {
  return any_of(MI.all_defs(),
                [&](const MachineOperand &MO) {
                  return isExec(MO.getReg(), TRI);
                }) &&
         any_of(MI.explicit_uses(), std::mem_fn(&MachineOperand::isImm));
}

} // namespace

Reading readingOf(const MachineFunction &Source) {
  const MachineRegisterInfo &MRI = Source.getRegInfo();
  Reading How{.IsLowered = Source.getProperties().hasNoVRegs()};
  for (const MachineInstr &MI : instructionsOf(Source)) {
    if (MI.isDebugInstr())
      continue;
    How.UsesWholeWave |=
        mayWidenExec(MI, *MRI.getTargetRegisterInfo()) || isOpaqueAssembly(MI);
    for (const MachineOperand &MO : MI.operands())
      How.SplitsVgprs |= MO.isReg() && MO.getReg() && namesHalf(MO, MRI);
  }
  return How;
}

bool hasImplicitMasks(const MachineFunction &MF) {
  return any_of(instructionsOf(MF), [](const MachineInstr &MI) {
    return meaningOf(MI).has(verify::NeedsOwnMask);
  });
}

} // namespace coexec::validate
