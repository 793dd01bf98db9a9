//===- EndlessSleeps.cpp - No s_monitor_sleep lasts for ever --------------===//
//
// LLVM 24 avoids that form on gfx1250, under the feature no-sleep-forever.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"

using namespace llvm;

namespace coexec {

bool boundEndlessSleeps(MachineFunction &MF, RepairContext &) {
  constexpr int64_t Forever = 0x8000;
  constexpr int64_t Bounded = 0x2000; // As Triton 3.9's LLVM has it.
  return changeEach(MF, [&](MachineInstr &MI) {
    if (!is(MI, OpcodeTrait::SleepsOnMonitor) ||
        (MI.getOperand(0).getImm() & Forever) == 0)
      return false;
    MI.getOperand(0).setImm(Bounded);
    return true;
  });
}

} // namespace coexec
