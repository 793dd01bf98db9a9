//===- Stagings.h - The leads that are worth a search -----------*- C++ -*-===//
//
// Each of three steps takes a schedule and gives some of its nodes more lead,
// so they can be combined. LoopGraph adds whatever those nodes need.
//
// - A *prefetch* issues each load a trip before its use, and so the load of an
//   index two trips before the use of its row.
// - A *cut* moves the start of the kernel to its end. That puts the barrier and
//   first reads of one iteration under the products of the one before, and in
//   attention one tile's scores beside the last one's softmax.
// - An *alternation* gives all loads one more trip, and a second set of
//   registers. It is for trips that are shorter than the latency of memory.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PIPELINE_STAGINGS_H
#define COEXEC_SCHEDULE_PIPELINE_STAGINGS_H

#include "coexec/Schedule/Heuristics.h"
#include "coexec/Schedule/Pipeline/LoopGraph.h"

namespace coexec {

/// The prefetches of all loads and of the indices alone, as far as they differ
/// from each other and from \p Plain, which has one stage.
std::vector<ModuloSchedule> findPrefetches(const LoopGraph &G,
                                           const ModuloSchedule &Plain);

/// Up to \p Count cuts of \p From, the most promising first. Each leaves some
/// matrix work in the last stage.
std::vector<ModuloSchedule>
findCuts(const LoopGraph &G, const ModuloSchedule &From, unsigned Count);

struct Alternation {
  /// The loads, the branches and all that they need. With one more lead each,
  /// they keep their places in any order of any kernel.
  llvm::BitVector Early;
  std::vector<unsigned> Variables; ///< Those that then alternate.
  Pressure Registers;              ///< What that and further relays take.
};

/// Empty if the loads cannot pass a whole trip.
std::optional<Alternation> findAlternation(const LoopGraph &G);

} // namespace coexec

#endif // COEXEC_SCHEDULE_PIPELINE_STAGINGS_H
