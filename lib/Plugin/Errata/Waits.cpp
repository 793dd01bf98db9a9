//===- Waits.cpp - Adds the waits that LLVM missed ------------------------===//

#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Errata/Scoreboard.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "coexec/Plugin/Lowering/Verification.h"
#include "coexec/Plugin/Lowering/WaitInstructions.h"
#include "coexec/Verify/AsyncMarks.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// LLVM 23 lets a branch stand in for s_wait_xcnt, and may then delete it if it
/// only skips inactive lanes.
void drainTranslationsAtSkips(MachineFunction &MF, InstructionSet &Isa) {
  if (!compat::BranchesDrainTranslations || !Isa.gpu().HasAddressCounter)
    return;
  for (MachineBasicBlock &MBB : MF)
    if (const auto Branch = MBB.getFirstTerminator();
        Branch != MBB.end() && is(*Branch, OpcodeTrait::BranchesWithoutLanes))
      waitBefore(MBB, Branch, Isa, Counter::Address, 0);
}

} // namespace

void markFenceWaits(MachineFunction &MF, RepairContext &Context) {
  const MCInstrDesc &Marker =
      MF.getSubtarget().getInstrInfo()->get(TargetOpcode::KILL);
  Translator Translate(Context.Isa, MF);
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (is(MI, OpcodeTrait::SoftWait))
        Context.FenceWaits[Context.Markers.emplace_back(
            BuildMI(MBB, MI, MI.getDebugLoc(), Marker))] =
            Translate.translate(MI).Op.Waits;
}

void repairWaits(MachineFunction &MF, RepairContext &Context) {
  const std::vector<MissingWait> Missing = findMissingWaits(MF, Context);
  for (const auto &[MBB, Before, Counts] : Missing) {
    const auto Place = Before ? placeBefore(*Before) : MBB->end();
    for (const Counter C : allCounters())
      if (Counts.waitsOn(C))
        waitBefore(*MBB, Place, Context.Isa, C, Counts.allowed(C));
  }
  if (!Missing.empty())
    emitDetail(*Missing.front().Block, "WaitsAdded", [&](Remark &R) {
      R << "added or tightened waits in " << Field("Places", Missing.size())
        << " places, which LLVM missed or stock's code has";
    });
  removeMarkers(MF, Context);
  drainTranslationsAtSkips(MF, Context.Isa);
}

void repairMarkWaits(MachineFunction &MF, RepairContext &Context) {
  if (!hasAny(MF, OpcodeTrait::AsyncWait))
    return;
  const FinalFunction Marked(MF, Context.Isa.gpu(), *Context.Aliases,
                             FinalFunction::Marks::Shown);
  for (const verify::UnawaitedCopy &Copy :
       verify::findUnawaitedCopies(Marked.code())) {
    const MachineInstr &Wait = *Marked.instructions()[Copy.MarkWait];
    MachineBasicBlock &MBB =
        *MF.getBlockNumbered(Wait.getParent()->getNumber());
    auto Place =
        find_if(MBB, [&](const MachineInstr &MI) { return &MI == &Wait; });
    // LLVM's own waits follow it, and one of them may only need tightening.
    do
      ++Place;
    while (Place != MBB.end() && is(*Place, Kind::Wait));
    waitBefore(MBB, Place, Context.Isa,
               Copy.Counter == verify::TensorCnt  ? Counter::Tensor
               : Copy.Counter == verify::AsyncCnt ? Counter::Async
                                                  : Counter::Load,
               Copy.Count);
  }
}

} // namespace coexec
