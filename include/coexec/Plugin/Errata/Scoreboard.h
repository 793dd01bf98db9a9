//===- Scoreboard.h - The waits that a function still lacks -----*- C++ -*-===//
//
// A forward dataflow problem. Its state lists the operations that may be
// outstanding, each with the fewest younger ones that any path has put behind
// it on its queue. An instruction that conflicts with one gets a wait for that
// many:
//
//                              outstanding
//   ds_read v[0:3]             v[0:3] with 0 behind it
//   ds_read v[4:7]             v[0:3] with 1, v[4:7] with 0
//   v_mfma ..., v[0:3]         needs lgkmcnt(1), which leaves v[4:7]
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_ERRATA_SCOREBOARD_H
#define COEXEC_PLUGIN_ERRATA_SCOREBOARD_H

#include "coexec/Plugin/Errata/Repairs.h"
#include "llvm/ADT/Sequence.h"

namespace coexec {

inline auto allCounters() {
  return llvm::enum_seq(Counter::Load, Counter::None,
                        llvm::force_iteration_on_noniterable_enum);
}

struct MissingWait {
  llvm::MachineBasicBlock *Block = nullptr;
  llvm::MachineInstr *Before = nullptr; ///< Null for the end of the block.
  WaitCounts Counts;
};

std::vector<MissingWait> findMissingWaits(llvm::MachineFunction &MF,
                                          const RepairContext &Context);

} // namespace coexec

#endif // COEXEC_PLUGIN_ERRATA_SCOREBOARD_H
