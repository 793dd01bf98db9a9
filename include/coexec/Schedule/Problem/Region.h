//===- Region.h - A scheduling problem, as plain data -----------*- C++ -*-===//
//
// A region is a whole inner loop, or one block outside any. It holds no
// compiler objects, so it can be saved, replayed and made up by tests.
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
using Order = std::vector<NodeId>;

struct Edge {
  NodeId From = 0;
  NodeId To = 0;
};

/// Consecutive instructions that stay among themselves, the last in its place.
struct Block {
  NodeId End = 0;
  /// Before allocation only.
  std::vector<RegisterRange> LiveIn;
  std::vector<RegisterRange> LiveOut;
};

struct Region {
  const Gpu *Target = nullptr;
  std::vector<Instruction> Code; ///< In the incoming order.
  std::vector<Block> Blocks;
  /// Orders to keep besides those that the registers demand.
  std::vector<Edge> Constraints;
  /// From a load into LDS to an access that LLVM will make wait for it, in the
  /// next iteration if the edge points backward.
  std::vector<Edge> LdsWaits;
  bool IsLoop = false;
  bool Allocated = false;
  Residency Waves;
  Pressure Budget; ///< Before allocation only.
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_REGION_H
