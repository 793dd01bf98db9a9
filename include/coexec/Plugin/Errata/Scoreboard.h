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

namespace coexec {

constexpr unsigned VectorResults = indexOf(Counter::VectorResults);
constexpr unsigned VectorSources = indexOf(Counter::VectorSources);

/// How many operations may remain, for each counter.
struct Limits : std::array<uint8_t, NumCounters> {
  static constexpr uint8_t None = UINT8_MAX;

  Limits() { fill(None); }
  bool waitsForAnything() const { return *llvm::min_element(*this) != None; }
  void tighten(unsigned Kind, unsigned Count) {
    (*this)[Kind] = std::min<unsigned>((*this)[Kind], Count);
  }
};

struct MissingWait {
  llvm::MachineBasicBlock *Block = nullptr;
  llvm::MachineInstr *Before = nullptr; ///< Null for the end of the block.
  Limits Counts;
};

std::vector<MissingWait> findMissingWaits(llvm::MachineFunction &MF,
                                          const RepairContext &Context);

} // namespace coexec

#endif // COEXEC_PLUGIN_ERRATA_SCOREBOARD_H
