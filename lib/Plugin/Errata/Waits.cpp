//===- Waits.cpp - Waits at skips and at async marks ----------------------===//

#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Verification.h"
#include "coexec/Plugin/Lowering/WaitInstructions.h"
#include "coexec/Verify/AsyncMarks.h"

using namespace llvm;

namespace coexec {

void drainTranslationsAtSkips(MachineFunction &MF, RepairContext &Context) {
  if (!compat::BranchesDrainTranslations ||
      !Context.Isa.gpu().HasAddressCounter)
    return;
  for (MachineBasicBlock &MBB : MF)
    if (const auto Branch = MBB.getFirstTerminator();
        Branch != MBB.end() && is(*Branch, OpcodeTrait::BranchesWithoutLanes))
      waitBefore(MBB, Branch, Context.Isa, Counter::Address, 0);
}

void repairMarkWaits(MachineFunction &MF, RepairContext &Context) {
  if (!hasAny(MF, OpcodeTrait::AsyncWait))
    return;
  const FinalFunction Marked(MF, Context.Isa.gpu(), *Context.Aliases,
                             FinalFunction::Marks::Shown);
  for (const verify::UnawaitedCopy &Copy :
       verify::findUnawaitedCopies(Marked.code())) {
    auto &Wait =
        const_cast<MachineInstr &>(*Marked.instructions()[Copy.MarkWait]);
    MachineBasicBlock &MBB = *Wait.getParent();
    // LLVM's own waits follow it, and one of them may only need tightening.
    auto Place = std::next(MachineBasicBlock::iterator(Wait));
    while (Place != MBB.end() && is(*Place, Kind::Wait))
      ++Place;
    waitBefore(MBB, Place, Context.Isa,
               Copy.Counter == verify::TensorCnt  ? Counter::Tensor
               : Copy.Counter == verify::AsyncCnt ? Counter::Async
                                                  : Counter::Load,
               Copy.Count);
  }
}

} // namespace coexec
