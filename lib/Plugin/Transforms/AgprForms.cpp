//===- AgprForms.cpp - Moves virtual registers into AGPRs -----------------===//

#include "coexec/Plugin/Transforms/AgprForms.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Reorder.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {

/// Whether \p MO is the result or the addend of a product that has both in
/// VGPRs.
static bool isVgprSum(const MachineOperand &MO) {
  constexpr unsigned Addend = 3;
  return is(*MO.getParent(), OpcodeTrait::SumsInVgprs) && MO.isReg() &&
         (MO.getOperandNo() == 0 || MO.getOperandNo() == Addend);
}

AgprForms::AgprForms(MachineFunction &MF, InstructionSet &Isa)
    : MRI(MF.getRegInfo()), TII(*MF.getSubtarget().getInstrInfo()),
      TRI(*MRI.getTargetRegisterInfo()), Isa(Isa) {
  for (const unsigned Id : seq(TRI.getNumRegClasses()))
    Classes[TRI.getRegClassName(TRI.getRegClass(Id))] = TRI.getRegClass(Id);
}

bool AgprForms::isAgpr(Register R) const {
  const StringRef Name = TRI.getRegClassName(MRI.getRegClass(R));
  return Name.starts_with("AGPR") || Name.starts_with("AReg");
}

const TargetRegisterClass *AgprForms::classFor(Register R) const {
  StringRef Width = TRI.getRegClassName(
      TRI.getLargestLegalSuperClass(MRI.getRegClass(R), MRI.getMF()));
  if (!Width.consume_front("AV_"))
    return nullptr;
  return Classes.lookup(((Width == "32" ? "AGPR_" : "AReg_") + Width).str());
}

Web AgprForms::webOf(Register R) const {
  Web Found;
  Found.insert(R);
  // The set grows as it is walked.
  for (size_t Next = 0; Next != Found.size(); ++Next)
    for (const MachineOperand &MO :
         make_filter_range(MRI.reg_nodbg_operands(Found[Next]), isVgprSum))
      for (const MachineOperand &Other :
           make_filter_range(MO.getParent()->operands(), isVgprSum))
        Found.insert(Other.getReg());
  return Found;
}

bool AgprForms::takesAgpr(const MachineOperand &MO) const {
  const MachineInstr &MI = *MO.getParent();
  if (isVgprSum(MO) || MI.isImplicitDef() || MI.isKill())
    return true;
  // A copy from an SGPR or an AGPR may need a VGPR that is then hard to find.
  if (MI.isCopy()) {
    const Register Other = MI.getOperand(MO.isDef() ? 1 : 0).getReg();
    return Other.isVirtual() && classFor(Other);
  }
  // An access's data must all be in one file.
  if (MI.isInlineAsm() || isReadModifyWrite(MI) ||
      (MI.mayStore() && is(MI, OpcodeTrait::TwoAddresses)) ||
      !(MI.mayLoadOrStore() || is(MI, Kind::Matrix) ||
        is(MI, OpcodeTrait::MovesInEitherFile)))
    return false;
  const TargetRegisterClass *Class = classFor(MO.getReg());
  return MI.getRegClassConstraintEffect(MO.getOperandNo(), Class, &TII, &TRI) ==
         Class;
}

bool AgprForms::mayBeCopied(const MachineOperand &MO) const {
  const MachineInstr &MI = *MO.getParent();
  return !MO.isTied() && !MO.isImplicit() && !MI.isInlineAsm() &&
         !MI.isBundled() && !MI.isTerminator() && !isReadModifyWrite(MI) &&
         !(MO.isUse() && MO.isUndef()) && !is(MI, OpcodeTrait::WholeWave) &&
         (MO.getSubReg() == 0 ||
          TRI.getSubRegIdxSize(MO.getSubReg()) % 32 == 0);
}

void AgprForms::copyThroughVgpr(MachineOperand &MO, LiveIntervals &LIS) const {
  MachineInstr &MI = *MO.getParent();
  const unsigned Part = MO.getSubReg();
  const unsigned Bits = Part != 0 ? TRI.getSubRegIdxSize(Part)
                                  : TRI.getRegSizeInBits(MO.getReg(), MRI);
  const Register Vgpr = MRI.createVirtualRegister(Classes.lookup(
      Bits == 32 ? "VGPR_32" : ("VReg_" + Twine(Bits) + "_Align2").str()));
  const MachineBasicBlock::iterator Here(MI);
  const MachineInstrBuilder Copy =
      BuildMI(*MI.getParent(), MO.isDef() ? std::next(Here) : Here,
              MI.getDebugLoc(), TII.get(TargetOpcode::COPY));
  if (MO.isDef())
    Copy.addDef(MO.getReg(), getUndefRegState(MO.isUndef()), Part).addReg(Vgpr);
  else
    Copy.addDef(Vgpr).addReg(MO.getReg(), {}, Part);
  MO.setReg(Vgpr);
  MO.setSubReg(0);
  MO.setIsUndef(false);
  if (MO.isDef())
    MO.setIsDead(false);
  LIS.InsertMachineInstrInMaps(*Copy);
  LIS.createAndComputeVirtRegInterval(Vgpr);
}

void AgprForms::moveToAgprs(const Web &Values, LiveIntervals &LIS) const {
  SetVector<MachineInstr *> Products;
  for (const Register R : Values) {
    bool HasCopies = false;
    for (MachineOperand *MO :
         to_vector(make_pointer_range(MRI.reg_nodbg_operands(R)))) {
      if (isVgprSum(*MO)) {
        Products.insert(MO->getParent());
      } else if (!takesAgpr(*MO)) {
        copyThroughVgpr(*MO, LIS);
        HasCopies = true;
      }
    }
    MRI.setRegClass(R, classFor(R));
    if (HasCopies)
      recomputeInterval(R, LIS);
  }
  for (MachineInstr *MI : Products) {
    const auto [Before, After] = opcodeOf(*MI).name().split(opcodes::VgprForm);
    MI->setDesc(Isa.opcodeNamed((Before + After).str()));
  }
}

} // namespace coexec
