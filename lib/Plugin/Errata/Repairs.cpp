//===- Repairs.cpp - Where each repair runs -------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Check/Walks.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {

/// A repair that looks at one instruction at a time.
template <void (*Mend)(MachineInstr &, InstructionSet &)>
static void onEach(MachineFunction &MF, RepairContext &Context) {
  for (MachineInstr &MI : instructionsOf(MF))
    Mend(MI, Context.Isa);
}

MachineBasicBlock::iterator placeBefore(MachineInstr &MI) {
  return MI.isTerminator() ? MI.getParent()->getFirstTerminator()
                           : getBundleStart(MI.getIterator());
}

void moveToRegister(MachineOperand &Value, const MCInstrDesc &Move) {
  MachineInstr &User = *Value.getParent();
  MachineFunction &MF = *User.getMF();
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  const TargetRegisterClass *Class = STI.getRegisterInfo()->getRegClass(
      STI.getInstrInfo()->getOpRegClassID(Move.operands().front()));
  const Register Result = MF.getRegInfo().createVirtualRegister(Class);
  BuildMI(*User.getParent(), User, User.getDebugLoc(), Move, Result).add(Value);
  Value.ChangeToRegister(Result, /*isDef=*/false);
}

void removeMarkers(MachineFunction &, RepairContext &Context) {
  for (MachineInstr *Marker : std::exchange(Context.Markers, {}))
    Marker->eraseFromParent();
  Context.FenceWaits.clear();
}

ArrayRef<Repair> allRepairs() {
  static constexpr Repair Repairs[] = {
      {"skipped-pseudos", "finalize-isel", expandSkippedPseudos},
      {"copy-targets", "finalize-isel", onEach<forgetFalseCopyTargets>},
      {"clobbers", "finalize-isel", onEach<declareClobbers>},
      {"packed-selectors", "finalize-isel", onEach<copyFaultySelections>},
      {"signed-zeros", "finalize-isel", onEach<keepSignsOfZeros>},
      {"endless-sleeps", "finalize-isel", onEach<boundEndlessSleeps>},
      {"bf16-constants", "detect-dead-lanes", repairBf16Constants},
      {"prologues", "amdgpu-reserve-wwm-regs", extendPrologues},
      {"prologues", "amdgpu-nsa-reassign", shortenPrologues},
      {"undefined-spills", "amdgpu-nsa-reassign", pinPartlyDefinedSlots},
      {"undefined-spills", "amdgpu-rewrite-agpr-copy-mfma", removeMarkers},
      {"sunk-copies", "si-fix-vgpr-copies", clearKillsAfterCopies},
      {"swaps", "postrapseudos", clearKillsBeforeSwaps},
      {"undefined-spills", "postrapseudos", widenUndefinedSpills},
      {"packed-selectors", "xray-instrumentation",
       onEach<swapFaultySelections>},
      {"pairs", "xray-instrumentation", separateFaultyPairs},
      {"pairs", "si-memory-legalizer", removeMarkers},
      {"waits", "si-memory-legalizer", markFenceWaits},
      {"waits", "si-insert-waitcnts", repairWaits},
      {"waits", "si-insert-waitcnts", drainTranslationsAtSkips},
      {"mark-waits", "si-insert-waitcnts", repairMarkWaits},
      {"cache-waits", "si-insert-waitcnts", awaitCacheOperations},
      {"tensor-copies", "si-insert-waitcnts", onEach<limitTensorCopies>},
      {"skipped-products", "si-late-branch-lowering", keepSkipsOfProducts},
      {"skipped-products", "si-pre-emit-peephole", removeMarkers},
      {"entry-sequence", "post-RA-hazard-rec", addEntrySequence},
      {"operand-reuse", "post-RA-hazard-rec", onEach<clearFalseReuse>},
      {"padding", "post-RA-hazard-rec", padMissedHazards},
      {"bank-switches", "post-RA-hazard-rec", anchorBankSwitches},
      {"assembly-padding", "amdgpu-wait-sgpr-hazards", padAroundAssembly},
      {"bank-switches", "amdgpu-lower-vgpr-encoding", guardBanksFromModeWrites},
      {"long-branches", "branch-relaxation", replaceRelativeJumps}};
  return Repairs;
}

} // namespace coexec
