//===- Region.h - A scheduling problem, as plain data -----------*- C++ -*-===//
//
// A region is a whole inner loop, or one basic block outside any. It holds no
// compiler objects, so it can be saved, replayed and made up by tests. The
// scheduler's answer is an Order, a permutation of the region's instructions.
//
// The files of lib/Schedule use each other in one direction:
//
//   Problem/   the region, and what follows from it: dependences, register
//              pressure and the code that LLVM will add
//   Pipeline/  gives a loop's nodes stages, which makes another region
//   List/      builds one order, greedily
//   Search/    builds many, scores them and keeps the best
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PROBLEM_REGION_H
#define COEXEC_SCHEDULE_PROBLEM_REGION_H

#include "coexec/Model/Occupancy.h"
#include "coexec/Schedule/Problem/Pressure.h"
#include <vector>

namespace coexec {

/// An index into Region::Code.
using NodeId = uint32_t;
/// Every node of a region once, in the order of issue.
using Order = std::vector<NodeId>;

struct Edge {
  NodeId From = 0;
  NodeId To = 0;
};

/// A basic block. No node leaves its block, and the last node is pinned: it is
/// an empty instruction that marks the block's end.
struct Block {
  NodeId End = 0; ///< One past its last node.
  /// Before allocation only.
  std::vector<RegisterRange> LiveIn;
  std::vector<RegisterRange> LiveOut;
  /// Few iterations run it, so its time does not count.
  bool IsRare = false;
};

struct Region {
  const Gpu *Target = nullptr;
  std::vector<Instruction> Code; ///< In the order that LLVM gave us.
  std::vector<Block> Blocks;
  /// Dependences other than through registers: memory, fences and hints.
  std::vector<Edge> Constraints;
  /// From a load into LDS to an access that LLVM will make wait for it, in the
  /// next iteration if the edge points backward.
  std::vector<Edge> LdsWaits;
  bool IsLoop = false;
  bool Allocated = false; ///< Whether register allocation has run.
  /// LLVM will add s_wait_alu, in place of the hardware's interlock.
  bool ExpertMode = false;
  /// Whether each node will run a trip before the one that it is written in.
  /// Empty unless the search tries an Alternation.
  std::vector<bool> IsEarly;
  Residency Waves;
  /// The register pressure to stay under. Before allocation only.
  Pressure Budget;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_REGION_H
