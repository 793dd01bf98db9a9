//===- Repairs.cpp - Where each repair runs -------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"

using namespace llvm;

namespace coexec {

ArrayRef<Repair> allRepairs() {
  static constexpr Repair Repairs[] = {
      {"clobbers", "finalize-isel", declareClobbers},
      {"pairs", "xray-instrumentation", separateFaultyPairs},
      {"pairs", "si-memory-legalizer", removeSeparators},
      {"waits", "si-memory-legalizer", markFenceWaits},
      {"waits", "si-insert-waitcnts", repairWaits},
      {"mark-waits", "si-insert-waitcnts", repairMarkWaits},
      {"entry-sequence", "post-RA-hazard-rec", addEntrySequence},
      {"operand-reuse", "post-RA-hazard-rec", clearFalseReuse},
      {"padding", "post-RA-hazard-rec", padMissedHazards},
      {"bank-switches", "post-RA-hazard-rec", anchorBankSwitches},
      {"assembly-padding", "amdgpu-wait-sgpr-hazards", padAroundAssembly},
      {"bank-switches", "amdgpu-lower-vgpr-encoding", guardBanksFromModeWrites}};
  return Repairs;
}

} // namespace coexec
