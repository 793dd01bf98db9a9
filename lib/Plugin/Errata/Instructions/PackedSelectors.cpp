//===- PackedSelectors.cpp - Avoids gfx950's faulty forms of packed f32 ---===//
//
// The low result may take the high register of the first source, and of the
// second too in an addition or multiplication whose first does so. Otherwise:
//
//   v_pk_mul_f32 d, a, b op_sel:[0,1]         v_pk_mul_f32 d, b, a op_sel:[1,0]
//   v_pk_fma_f32 d, a, b, c op_sel:[0,0,1]    v_mov_b32 t.lo, c.hi
//                                             v_pk_fma_f32 d, a, b, t
//
// Copies are made while the code is in SSA form, so that LLVM shares and hoists
// them, no registers overlap, and the search sees their cost.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Instructions/Selectors.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// Makes \p Source a new pair of VGPRs, whose low register is the old high one.
void copyHighToLow(MachineInstr &MI, const PackedSource &Source,
                   InstructionSet &Isa) {
  MachineFunction &MF = *MI.getMF();
  MachineRegisterInfo &MRI = MF.getRegInfo();
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  const MCRegister Pair = Isa.registerNamed("VGPR0_VGPR1");
  const unsigned Low = TRI.getSubRegIndex(Pair, Isa.registerNamed("VGPR0"));
  const unsigned High = TRI.getSubRegIndex(Pair, Isa.registerNamed("VGPR1"));

  MachineOperand &Value = Source.Value;
  if (!Value.isReg())
    moveToRegister(Value, Isa.opcodeNamed(opcodes::VectorMove64));
  const Register Copy = MRI.cloneVirtualRegister(MI.getOperand(0).getReg());
  const auto HalfOf = [&](unsigned Half) {
    const Register Own = MRI.createVirtualRegister(
        TRI.getSubRegisterClass(MRI.getRegClass(Copy), Half));
    MachineOperand Part = MachineOperand::CreateReg(Value.getReg(), false);
    Part.setSubReg(TRI.composeSubRegIndices(Value.getSubReg(), Half));
    Part.setIsUndef(Value.isUndef());
    BuildMI(*MI.getParent(), MI, MI.getDebugLoc(), TII.get(TargetOpcode::COPY),
            Own)
        .add(Part);
    return Own;
  };
  // Where both results take the high register, the new high one stays unused.
  const Register NewLow = HalfOf(High);
  const Register NewHigh = HalfOf(Low);
  BuildMI(*MI.getParent(), MI, MI.getDebugLoc(),
          TII.get(TargetOpcode::REG_SEQUENCE), Copy)
      .addReg(NewLow)
      .addImm(Low)
      .addReg(NewHigh)
      .addImm(High);
  Value.ChangeToRegister(Copy, /*isDef=*/false);
  Source.toggle(OpSel | OpSelHi);
}

void assign(MachineOperand &To, const MachineOperand &From) {
  if (From.isReg())
    To.ChangeToRegister(From.getReg(), /*isDef=*/false, /*isImp=*/false,
                        From.isKill(), /*isDead=*/false, From.isUndef());
  else
    To.ChangeToImmediate(From.getImm());
}

void swapOperands(MachineOperand &A, MachineOperand &B) {
  const MachineOperand OldA = A;
  assign(A, B);
  assign(B, OldA);
}

} // namespace

void copyFaultySelections(MachineInstr &MI, InstructionSet &Isa) {
  if (!Isa.gpu().HasPackedSelectorFault || !is(MI, OpcodeTrait::PackedF32) ||
      !is(MI, OpcodeTrait::PackedFma))
    return;
  const PackedSource A(MI, 0), B(MI, 1), C(MI, 2);
  if (A.has(OpSel) && B.has(OpSel))
    copyHighToLow(MI, B, Isa);
  if (C.has(OpSel))
    copyHighToLow(MI, C, Isa);
}

void swapFaultySelections(MachineInstr &MI, InstructionSet &Isa) {
  if (!Isa.gpu().HasPackedSelectorFault || !is(MI, OpcodeTrait::PackedF32))
    return;
  if (const PackedSource A(MI, 0), B(MI, 1); !A.has(OpSel) && B.has(OpSel)) {
    swapOperands(A.Modifiers, B.Modifiers);
    swapOperands(A.Value, B.Value);
  }
}

} // namespace coexec
