//===- Branches.cpp - Rules for branches that are folded or dropped -------===//

#include "coexec/Check/FoldedBranch.h"
#include "coexec/Check/Reordering.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {
namespace {

bool isExec(const MachineOperand &MO) {
  const TargetRegisterInfo &TRI =
      *MO.getParent()->getMF()->getSubtarget().getRegisterInfo();
  return MO.isReg() && MO.getReg().isPhysical() &&
         StringRef(TRI.getName(MO.getReg())).starts_with("EXEC");
}

bool reads(const MachineInstr &MI, Register R) {
  return any_of(MI.explicit_uses(), [&](const MachineOperand &MO) {
    return MO.isReg() && MO.getReg() == R && MO.getSubReg() == 0;
  });
}

bool hasEffects(const MachineInstr &MI) {
  return MI.isCall(MachineInstr::IgnoreBundle) || MI.isInlineAsm() ||
         MI.getDesc().hasUnmodeledSideEffects() || isAtomicOrVolatile(MI);
}

/// EXEC may only be narrowed after it is saved, and widened to what was saved.
class ExecTracker {
public:
  /// Returns false if \p MI changes EXEC, or a saved mask, in another way.
  bool run(const MachineInstr &MI) {
    const verify::Meaning &Opcode = meaningOf(MI);
    for (const MachineOperand &MO : MI.all_defs()) {
      if (is_contained(Saved, MO.getReg()))
        return false;
      Narrower = MO.getReg() == Narrower ? Register() : Narrower;
    }
    if (none_of(MI.all_defs(), isExec)) {
      if (Opcode.has(verify::ScalarAnd) && !Saved.empty() &&
          reads(MI, Saved.back()))
        Narrower = MI.getOperand(0).getReg();
      return true;
    }
    // LLVM marks this copy as a write of EXEC, to keep it in its place.
    if (MI.isCopy() && isExec(MI.getOperand(1))) {
      Saved.push_back(MI.getOperand(0).getReg());
      return Saved.back().isVirtual();
    }
    if (Opcode.has(verify::ScalarMove))
      return Narrower && reads(MI, std::exchange(Narrower, {}));
    const auto *Restored =
        find_if(Saved, [&](Register R) { return reads(MI, R); });
    if (!Opcode.has(verify::ScalarOr) || Restored == Saved.end() ||
        none_of(MI.explicit_uses(), isExec))
      return false;
    Saved.erase(Restored, Saved.end());
    return true;
  }

  bool isRestored() const { return Saved.empty(); }

private:
  SmallVector<Register> Saved; ///< Each mask holds the lanes of the next.
  Register Narrower;           ///< Holds some of the lanes of the last.
};

} // namespace

std::optional<Violation> checkFoldedBranch(const MachineInstr &Header) {
  ExecTracker Exec;
  int64_t OpenSkips = 0;
  for (const MachineInstr &MI : membersOf(Header)) {
    OpenSkips += isSkipMarker(MI)   ? 1
                 : isJoinMarker(MI) ? -MI.getOperand(0).getImm()
                                    : 0;
    if (OpenSkips < 0)
      return Violation{&MI, "ends a conditional block that has not begun"};
    if (hasEffects(MI))
      return Violation{&MI, "has effects that its bundle hides"};
    if (!Exec.run(MI))
      return Violation{&MI, "changes EXEC in a way that its bundle hides"};
  }
  if (OpenSkips != 0 || !Exec.isRestored())
    return Violation{&Header, "ends before its conditional block does"};
  return std::nullopt;
}

std::optional<Violation> checkRunsWithoutLanes(Instructions Block) {
  for (const MachineInstr *MI : Block) {
    const verify::Meaning &Opcode = meaningOf(*MI);
    const bool IgnoresExec =
        Opcode.has(verify::NamesLane, verify::Tensor, verify::MatrixWork) ||
        (Opcode.has(verify::OnScalarUnit) &&
         MI->mayLoadOrStore(MachineInstr::IgnoreBundle));
    const bool Widens =
        any_of(MI->all_defs(), isExec) && !Opcode.has(verify::OnlyClearsLanes);
    if (hasEffects(*MI) || IgnoresExec || Widens)
      return Violation{MI, "would take effect though no lane is active"};
  }
  return std::nullopt;
}

} // namespace coexec
