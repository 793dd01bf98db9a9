//===- CacheOperations.cpp - Waits around gfx1250's cache operations ------===//
//
// At agent and system scope, LLVM 23 lets earlier accesses finish before a
// write-back, and an invalidation before later accesses. LLVM 22 does neither
// (llvm-project 175865).
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/WaitInstructions.h"
#include "llvm/Config/llvm-config.h"

using namespace llvm;

namespace coexec {

void awaitCacheOperations(MachineFunction &MF, RepairContext &Context) {
  if (LLVM_VERSION_MAJOR >= 23 ||
      !Context.Isa.gpu().Name.starts_with("gfx1250"))
    return;
  // The cache policy has this bit for SCOPE_DEV and SCOPE_SYS.
  constexpr int64_t WideScope = 0x10;
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : MBB) {
      const bool WritesBack = opcodeOf(MI).name() == opcodes::WriteBack;
      if ((!WritesBack && !is(MI, OpcodeTrait::CacheOperationOfLoads)) ||
          (MI.getOperand(0).getImm() & WideScope) == 0)
        continue;
      const MachineBasicBlock::iterator Place(MI);
      waitBefore(MBB, WritesBack ? Place : std::next(Place), Context.Isa,
                 Counter::Load, 0);
      if (WritesBack)
        waitBefore(MBB, Place, Context.Isa, Counter::Store, 0);
    }
  }
}

} // namespace coexec
