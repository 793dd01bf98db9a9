//===- EndlessSleeps.cpp - No s_monitor_sleep lasts for ever --------------===//
//
// LLVM 24 avoids that form on gfx1250, under the feature no-sleep-forever.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"

using namespace llvm;

namespace coexec {

void boundEndlessSleeps(MachineInstr &MI, InstructionSet &) {
  constexpr int64_t Forever = 0x8000;
  constexpr int64_t Bounded = 0x2000; // As Triton 3.9's LLVM has it.
  if (is(MI, OpcodeTrait::SleepsOnMonitor) &&
      (MI.getOperand(0).getImm() & Forever) != 0)
    MI.getOperand(0).setImm(Bounded);
}

} // namespace coexec
