//===- Statements.cpp - Inline assembly in the model's terms --------------===//

#include "coexec/Plugin/Lowering/Statements.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"

using namespace llvm;

namespace coexec {

SmallVector<StatementPart, 1> partsOf(const MachineInstr &Asm,
                                      InstructionSet &Isa, bool IsAllocated) {
  SmallVector<StatementPart, 1> Parts;
  const auto Read = readStatement(Asm);
  for (const ParsedInstruction &I : Read->Instructions) {
    StatementPart &Part = Parts.emplace_back();
    Part.Timing =
        Isa.translate(IsAllocated ? I.in(Asm) : I.Inst)
            .value_or(Instruction{{}, simpleOperation(Kind::Scalar), {}, {}});
    Part.Timing.Opcode = I.Opcode;
    Operation &Op = Part.Timing.Op;
    Op.markAsAssembly();
    Part.Loads = I.Desc->mayLoad() && Op.Is != Kind::Wait;
    Part.Stores = I.Desc->mayStore() && Op.Is != Kind::Wait;
  }
  return Parts;
}

std::string whyOpaque(const MachineInstr &Asm) {
  const auto Read = readStatement(Asm);
  const MachineBasicBlock &MBB = *Asm.getParent();
  const MachineRegisterInfo &MRI = MBB.getParent()->getRegInfo();
  const TargetRegisterInfo *TRI = MRI.getTargetRegisterInfo();
  // Only the order that LLVM happens to find can make such a kernel work.
  for (const auto &[R, IsWritten] : Read->undeclaredBy(Asm)) {
    if (MRI.isReserved(R))
      continue;
    const std::string Name = StringRef(TRI->getName(R)).lower();
    if (!IsWritten)
      return "reads " + Name + ", which is none of its operands";
    if (MBB.computeRegisterLiveness(
            TRI, R, std::next(MachineBasicBlock::const_iterator(Asm)), ~0U) !=
        MachineBasicBlock::LQR_Dead)
      return "overwrites " + Name + " while it is in use, without a clobber";
  }
  return Read->WhyOpaque;
}

bool declareRegisters(MachineInstr &Asm,
                      function_ref<bool(const SpecialRegister &)> Wanted) {
  const auto Missing =
      filter_to_vector(readStatement(Asm)->undeclaredBy(Asm), Wanted);
  if (Missing.empty() || !whyOpaque(Asm).empty())
    return false;
  for (const auto &[R, IsWritten] : Missing)
    Asm.addOperand(MachineOperand::CreateReg(
        R, IsWritten, /*isImp=*/true, /*isKill=*/false,
        /*isDead=*/IsWritten && !Asm.getMF()->getRegInfo().isReserved(R)));
  return true;
}

bool isEmptyAssembly(const MachineInstr &MI) {
  if (!MI.isInlineAsm())
    return false;
  const auto Read = readStatement(MI);
  return !Read->isOpaque() && Read->Instructions.empty();
}

SmallVector<OpcodeRef, 1> opcodesOf(const MachineInstr &MI) {
  if (!MI.isInlineAsm())
    return {opcodeOf(MI)};
  const auto Read = readStatement(MI);
  return map_to_vector<1>(Read->Instructions,
                          std::mem_fn(&ParsedInstruction::Opcode));
}

} // namespace coexec
