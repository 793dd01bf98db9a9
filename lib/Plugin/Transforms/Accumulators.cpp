//===- Accumulators.cpp - Keeps accumulators in AGPRs ---------------------===//
//
// LLVM selects each MFMA in its VGPR form. Where 256 VGPRs are too few, its
// allocator then moves values to AGPRs and back as if it were spilling, and an
// order that overlaps more makes it copy more. A chain of products that nothing
// else touches in its loop can stay in AGPRs throughout:
//
//   %c:vreg = V_MFMA_vgprcd %a, %b, %c         %c:areg = V_MFMA %a, %b, %c
//   ...                                 gives  ...
//   V_CVT %c.sub0                              %t:vreg = COPY %c.sub0
//                                              V_CVT %t
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Transforms/Blocks.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// Whether \p MO is the C or the D of a product in its VGPR form.
bool isAccumulator(const MachineOperand &MO) {
  constexpr unsigned C = 3;
  return MO.isReg() && MO.getReg().isVirtual() &&
         (MO.getOperandNo() == 0 || MO.getOperandNo() == C) &&
         opcodeOf(*MO.getParent())
             .name()
             .contains(opcodes::VgprAccumulatorForm);
}

/// Whether \p MI takes either file, wherever it has a vector operand.
bool takesAgprs(const MachineInstr &MI) {
  return MI.isCopy() || MI.isMetaInstruction() ||
         is(MI, OpcodeTrait::MovesInEitherFile);
}

/// Null if \p Class is not one of plain VGPR tuples.
const TargetRegisterClass *agprClassFor(const TargetRegisterClass &Class,
                                        const TargetRegisterInfo &TRI) {
  StringRef Name = TRI.getRegClassName(&Class);
  if (Name.consume_front("VReg_"))
    for (const unsigned Id : seq(TRI.getNumRegClasses()))
      if (TRI.getRegClassName(TRI.getRegClass(Id)) == ("AReg_" + Name).str())
        return TRI.getRegClass(Id);
  return nullptr;
}

/// A product's C and D share a file, so a whole chain moves or none of it.
using Chain = SmallVector<Register>;

std::vector<Chain> findChains(const MachineFunction &MF) {
  IntEqClasses Classes(MF.getRegInfo().getNumVirtRegs());
  SetVector<Register> Accumulators;
  for (const MachineBasicBlock &MBB : MF) {
    for (const MachineInstr &MI : MBB) {
      for (const MachineOperand &MO :
           make_filter_range(MI.operands(), isAccumulator)) {
        Accumulators.insert(MO.getReg());
        Classes.join(MO.getReg().virtRegIndex(),
                     MI.getOperand(0).getReg().virtRegIndex());
      }
    }
  }
  MapVector<unsigned, Chain> Chains;
  for (const Register R : Accumulators)
    Chains[Classes.findLeader(R.virtRegIndex())].push_back(R);
  const auto Found = make_second_range(Chains);
  return {Found.begin(), Found.end()};
}

/// Whether \p R could live in AGPRs without a copy in a matrix loop.
bool suitsAgprs(Register R, const Site &At,
                const DenseSet<const MachineBasicBlock *> &Hot) {
  const MachineRegisterInfo &MRI = At.MF.getRegInfo();
  return agprClassFor(*MRI.getRegClass(R), *MRI.getTargetRegisterInfo()) &&
         all_of(MRI.reg_nodbg_operands(R), [&](const MachineOperand &MO) {
           const MachineInstr &MI = *MO.getParent();
           const std::optional<Instruction> I = At.Isa.describe(MI.getOpcode());
           if (MI.isBundled())
             return false;
           if (isAccumulator(MO) || takesAgprs(MI))
             return true;
           // A copy would leave out the inactive lanes that others can read.
           return !Hot.contains(MI.getParent()) && I && !MO.isImplicit() &&
                  !MO.isEarlyClobber() &&
                  (I->Op.isValu() || I->Op.isVectorAccess()) &&
                  !I->Op.has(CrossLane) && !MI.isConvergent();
         });
}

/// Gives each operand of \p MI that names \p R a VGPR of its own.
void routeThroughVgprs(MachineInstr &MI, Register R) {
  MachineBasicBlock &MBB = *MI.getParent();
  MachineRegisterInfo &MRI = MBB.getParent()->getRegInfo();
  const MCInstrDesc &Copy =
      MBB.getParent()->getSubtarget().getInstrInfo()->get(TargetOpcode::COPY);
  const TargetRegisterClass *Whole = MRI.getRegClass(R);
  SmallDenseMap<unsigned, Register> ByPart; // Tied operands must share one.
  for (MachineOperand &MO : MI.explicit_operands()) {
    if (!MO.isReg() || MO.getReg() != R)
      continue;
    const unsigned Part = MO.getSubReg();
    Register &Own = ByPart[Part];
    if (!Own)
      Own = MRI.createVirtualRegister(
          Part == 0
              ? Whole
              : MRI.getTargetRegisterInfo()->getSubRegisterClass(Whole, Part));
    if (MO.isDef()) {
      BuildMI(MBB, std::next(MI.getIterator()), MI.getDebugLoc(), Copy)
          .addDef(R, getUndefRegState(MO.isUndef()), Part)
          .addReg(Own);
      MO.setIsUndef(false);
    } else if (!MO.isUndef()) {
      BuildMI(MBB, MI, MI.getDebugLoc(), Copy, Own).addReg(R, {}, Part);
    }
    MO.setReg(Own);
    MO.setSubReg(0);
  }
}

class MoveToAgprs final : public Change {
public:
  explicit MoveToAgprs(std::vector<Register> Moved) : Moved(std::move(Moved)) {}

  std::optional<Violation> check(const Site &At) const override {
    return checkMoveToAgprs(At.MF, Moved);
  }

  std::optional<Violation> apply(const Site &At) const override {
    MachineRegisterInfo &MRI = At.MF.getRegInfo();
    SetVector<MachineInstr *> Products;
    for (const Register R : Moved) {
      SetVector<MachineInstr *> Others;
      for (MachineOperand &MO : MRI.reg_nodbg_operands(R))
        if (!takesAgprs(*MO.getParent()))
          (isAccumulator(MO) ? Products : Others).insert(MO.getParent());
      for (MachineInstr *MI : Others)
        routeThroughVgprs(*MI, R);
      MRI.setRegClass(
          R, agprClassFor(*MRI.getRegClass(R), *MRI.getTargetRegisterInfo()));
    }
    for (MachineInstr *MI : Products) {
      const auto [Before, After] =
          opcodeOf(*MI).name().split(opcodes::VgprAccumulatorForm);
      MI->setDesc(At.Isa.opcodeNamed((Before + After).str()));
    }
    reanalyse(At.MF, At.Facts);
    return std::nullopt;
  }

  void describe(Remark &R) const override {
    R << "moved " << Field("Values", Moved.size()) << " accumulators to AGPRs";
  }

private:
  std::vector<Register> Moved;
};

class AccumulatorsInAgprs final : public Transform {
public:
  AccumulatorsInAgprs()
      : Transform({.Name = "agprs",
                   .Label = "accumulating in AGPRs",
                   .Droppable = true}) {}

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    const Gpu &G = At.Isa.gpu();
    if (G.MaxAgprs == 0 ||
        static_cast<int>(At.Stock.VectorRegisters) <= G.MaxVgprs)
      return nullptr;
    DenseSet<const MachineBasicBlock *> Hot;
    for (const MachineRegion &Where : findRegions(At.MF, At.Facts.Loops))
      if (Where.IsLoop && Where.hasMatrixWork())
        Hot.insert_range(Where.Blocks);
    const MachineRegisterInfo &MRI = At.MF.getRegInfo();
    int Spare = availableRegisters(At.MF, At.Stock.RegisterLimit).Agprs;
    std::vector<Register> Moved;
    for (const Chain &Links : findChains(At.MF)) {
      int Size = 0;
      bool IsHot = false;
      for (const Register R : Links) {
        Size = std::max<int>(
            Size, MRI.getTargetRegisterInfo()->getRegSizeInBits(R, MRI) / 32);
        IsHot |= any_of(MRI.def_instructions(R), [&](const MachineInstr &MI) {
          return Hot.contains(MI.getParent());
        });
      }
      if (!IsHot || Size > Spare ||
          !all_of(Links, [&](Register R) { return suitsAgprs(R, At, Hot); }))
        continue;
      Spare -= Size;
      append_range(Moved, Links);
    }
    return Moved.empty() ? nullptr
                         : std::make_unique<MoveToAgprs>(std::move(Moved));
  }
};

} // namespace

const Transform &accumulatorsInAgprs() {
  static const AccumulatorsInAgprs Instance;
  return Instance;
}

} // namespace coexec
