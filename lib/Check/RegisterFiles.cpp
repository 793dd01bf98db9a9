//===- RegisterFiles.cpp - Which values may change their register file ----===//

#include "coexec/Check/Reordering.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {

std::optional<Violation> checkMoveToAgprs(const MachineFunction &MF,
                                          ArrayRef<Register> Moved) {
  const DenseSet<Register> IsMoved(from_range, Moved);
  for (const Register R : Moved) {
    for (const MachineInstr &MI : MF.getRegInfo().reg_nodbg_instructions(R)) {
      if (MI.isInlineAsm() || MI.isCall() || MI.isBundled())
        return Violation{&MI, "needs its operands in VGPRs"};
      if (meaningOf(MI).has(verify::UsesOtherLanes))
        return Violation{&MI, "may read lanes that a copy leaves out"};
      if (!meaningOf(MI).has(verify::MatrixWork))
        continue;
      const MachineOperand &Accumulator = MI.getOperand(3);
      if (Accumulator.isReg() &&
          IsMoved.contains(Accumulator.getReg()) !=
              IsMoved.contains(MI.getOperand(0).getReg()))
        return Violation{&MI, "would have its C and its D in different files"};
    }
  }
  return std::nullopt;
}

} // namespace coexec
