//===- SkippedProducts.cpp - A product keeps the branch round it ----------===//
//
// LLVM drops the branch for "no lanes" round a short block, since vector
// instructions then do nothing. But a product ignores EXEC. Whether a block
// counts as short depends on its waits and its place, and so on the order.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"

using namespace llvm;

namespace coexec {

void keepSkipsOfProducts(MachineFunction &MF, RepairContext &Context) {
  if (!hasAny(MF, OpcodeTrait::BranchesWithoutLanes))
    return;
  // LLVM keeps the branch round any wait.
  const MCInstrDesc &Wait = Context.Isa.opcodeNamed(opcodes::Wait);
  for (MachineBasicBlock &MBB : MF)
    if (holdsMatrixWork(&MBB))
      Context.Markers.push_back(BuildMI(MBB, MBB.begin(), {}, Wait).addImm(0));
}

} // namespace coexec
