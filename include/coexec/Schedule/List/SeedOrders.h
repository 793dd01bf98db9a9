//===- SeedOrders.h - The broad shape of an order ---------------*- C++ -*-===//
//
// An outline ignores timing. It settles which products come first and what
// stays live meanwhile; the list scheduler then interleaves it.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_LIST_SEEDORDERS_H
#define COEXEC_SCHEDULE_LIST_SEEDORDERS_H

#include "coexec/Schedule/Problem/DependenceGraph.h"
#include "coexec/Schedule/Problem/Liveness.h"

namespace coexec {

enum class SeedKind : uint8_t {
  /// As it came.
  Incoming,
  /// Matrix instructions as they came, all else just before it is needed.
  JustInTime,
  /// Each matrix instruction needs the fewest new registers, which reuses
  /// fragments as a tiled GEMM does.
  FewestLoads,
  /// Finishes one accumulator at a time, so that the vector work on it can
  /// start under the next.
  ChainByChain,
  /// The same, with every load issued first, since they take longest.
  LoadsFirst,
};

Order buildSeedOrder(SeedKind Shape, const DependenceGraph &G,
                     const Liveness &Live);

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_SEEDORDERS_H
