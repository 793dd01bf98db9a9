//===- SkippedPseudos.cpp - Expands what finalize-isel has passed over ----===//
//
// gfx11 simulates a trap with blocks that go at the function's end. LLVM 22 may
// go on expanding from there, and never reach the blocks between. What it has
// left in them then prints as an empty line.
//
//===----------------------------------------------------------------------===//

#include "coexec/Check/Walks.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {

void expandSkippedPseudos(MachineFunction &MF, RepairContext &) {
  SmallVector<MachineInstr *> Skipped;
  for (MachineInstr &MI : instructionsOf(MF))
    if (MI.usesCustomInsertionHook() && is(MI, OpcodeTrait::NeedsExpansion))
      Skipped.push_back(&MI);
  for (MachineInstr *MI : Skipped)
    MF.getSubtarget().getTargetLowering()->EmitInstrWithCustomInserter(
        *MI, MI->getParent());
}

} // namespace coexec
