//===- SeedOrders.h - Starting points for the list scheduler ----*- C++ -*-===//
//
// A list scheduler interleaves well but is short-sighted about the large
// choices: which matrix instruction comes first, and so what stays live
// meanwhile. A seed order makes those choices and ignores timing. It picks the
// matrix instructions one by one, and emits each after whatever it still
// depends on. For a 2x2 tile with fragments a, b and x, y, where "ax" is the
// MFMA of a and x:
//
//   Incoming      a b x y ax ay bx by      four fragments live
//   JustInTime    a x ax y ay b bx by      three at most
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_LIST_SEEDORDERS_H
#define COEXEC_SCHEDULE_LIST_SEEDORDERS_H

#include "coexec/Schedule/Heuristics.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"
#include "coexec/Schedule/Problem/Liveness.h"

namespace coexec {

enum class SeedKind : uint8_t {
  /// The order that LLVM gave us.
  Incoming,
  /// Matrix instructions in the incoming order, and everything else just before
  /// its first use.
  JustInTime,
  /// Always takes the matrix instruction with the fewest dependences left to
  /// emit. That reuses loaded fragments, as a tiled GEMM does.
  FewestLoads,
  /// Finishes one accumulator at a time, so that the vector work on it can
  /// start under the next.
  ChainByChain,
  /// The same, but with all global memory accesses first, as they take longest.
  LoadsFirst,
};

Order buildSeedOrder(SeedKind Seed, const DependenceGraph &G,
                     const Liveness &Live,
                     const Heuristics &Constants = DefaultHeuristics);

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_SEEDORDERS_H
