//===- Repairs.cpp - Where each repair runs -------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"

using namespace llvm;

namespace coexec {

bool changeEach(MachineFunction &MF,
                function_ref<bool(MachineInstr &)> Change) {
  bool Changed = false;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB.instrs())
      Changed |= Change(MI);
  return Changed;
}

bool removeMarkers(MachineFunction &, RepairContext &Context) {
  for (MachineInstr *Marker : Context.Markers)
    Marker->eraseFromParent();
  return !std::exchange(Context.Markers, {}).empty();
}

ArrayRef<Repair> allRepairs() {
  static constexpr Repair Repairs[] = {
      {"clobbers", "finalize-isel", declareClobbers},
      {"packed-selectors", "finalize-isel", copyFaultySelections},
      {"signed-zeros", "finalize-isel", keepSignsOfZeros},
      {"endless-sleeps", "finalize-isel", boundEndlessSleeps},
      {"bf16-constants", "detect-dead-lanes", repairBf16Constants},
      {"prologues", "amdgpu-reserve-wwm-regs", extendPrologues},
      {"prologues", "amdgpu-nsa-reassign", shortenPrologues},
      {"undefined-spills", "amdgpu-nsa-reassign", pinPartlyDefinedSlots},
      {"undefined-spills", "amdgpu-rewrite-agpr-copy-mfma", removeMarkers},
      {"undefined-spills", "postrapseudos", widenUndefinedSpills},
      {"packed-selectors", "xray-instrumentation", swapFaultySelections},
      {"pairs", "xray-instrumentation", separateFaultyPairs},
      {"pairs", "si-memory-legalizer", removeMarkers},
      {"waits", "si-memory-legalizer", markFenceWaits},
      {"waits", "si-insert-waitcnts", repairWaits},
      {"mark-waits", "si-insert-waitcnts", repairMarkWaits},
      {"cache-waits", "si-insert-waitcnts", awaitCacheOperations},
      {"tensor-copies", "si-insert-waitcnts", limitTensorCopies},
      {"entry-sequence", "post-RA-hazard-rec", addEntrySequence},
      {"operand-reuse", "post-RA-hazard-rec", clearFalseReuse},
      {"padding", "post-RA-hazard-rec", padMissedHazards},
      {"bank-switches", "post-RA-hazard-rec", anchorBankSwitches},
      {"assembly-padding", "amdgpu-wait-sgpr-hazards", padAroundAssembly},
      {"bank-switches", "amdgpu-lower-vgpr-encoding", guardBanksFromModeWrites},
      {"long-branches", "branch-relaxation", replaceRelativeJumps}};
  return Repairs;
}

} // namespace coexec
