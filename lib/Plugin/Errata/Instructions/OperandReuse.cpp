//===- OperandReuse.cpp - Clears reuse bits that are no longer true -------===//
//
// AMD's kernel generators set matrix_a_reuse on a WMMA if the next one has the
// same A. Clang's documentation speaks of the previous one. A clear bit is
// always safe, so one stays set only if it is true under both readings.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// A is factor 0 and B is factor 1.
Register factorOf(const MachineInstr &Product, unsigned Factor) {
  const auto Sources = make_filter_range(Product.explicit_uses(),
                                         std::mem_fn(&MachineOperand::isReg));
  return std::next(Sources.begin(), Factor)->getReg();
}

/// Whether the nearest product in \p Neighbours has the same, unchanged factor.
template <typename Range>
bool isSharedWith(const MachineInstr &Product, unsigned Factor,
                  Range Neighbours) {
  const TargetRegisterInfo *TRI =
      Product.getMF()->getSubtarget().getRegisterInfo();
  const Register Kept = factorOf(Product, Factor);
  if (Product.modifiesRegister(Kept, TRI))
    return false;
  for (const MachineInstr &MI : Neighbours) {
    if (MI.isCall() || MI.isInlineAsm() || MI.modifiesRegister(Kept, TRI))
      return false;
    if (is(MI, Kind::Matrix))
      return MI.getOpcode() == Product.getOpcode() &&
             factorOf(MI, Factor) == Kept;
  }
  return false;
}

} // namespace

void clearFalseReuse(MachineInstr &MI, InstructionSet &Isa) {
  MachineBasicBlock &MBB = *MI.getParent();
  const auto Later = make_range(std::next(MI.getIterator()), MBB.instr_end());
  const auto Earlier =
      make_range(std::next(MI.getReverseIterator()), MBB.instr_rend());
  const auto First = findReuseOperand(Isa.gpu(), opcodeOf(MI), MI.getDesc());
  for (unsigned Factor = 0; First && Factor < 2; ++Factor)
    if (MachineOperand &Bit = MI.getOperand(*First + Factor);
        Bit.getImm() != 0 &&
        !(isSharedWith(MI, Factor, Later) && isSharedWith(MI, Factor, Earlier)))
      Bit.setImm(0);
}

} // namespace coexec
