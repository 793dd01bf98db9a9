//===- Liveness.h - Register pressure of any order --------------*- C++ -*-===//
//
// The search asks for the pressure of thousands of orders, so it cannot update
// live intervals for each. But in every legal order a value has the same
// readers, and dies at whichever comes last. It is enough to count them down.
//
// Each 32-bit register of a tuple is followed on its own, and those with the
// same readers are merged into one value. Here v0 is live-in and live-out:
//
//                            defines   kills         pressure (1 on entry)
//   v[4:7] = ds_read v0      3         old v0        3    nothing reads v7
//   v0 = add v4, v5          1         {v4, v5}      2
//   v0 = add v0, v6          1         {v0, v6}      1
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PROBLEM_LIVENESS_H
#define COEXEC_SCHEDULE_PROBLEM_LIVENESS_H

#include "coexec/Schedule/Problem/Adjacency.h"
#include "coexec/Schedule/Problem/Region.h"

namespace coexec {

using ValueId = uint32_t;

class Liveness {
public:
  /// After allocation, nothing is tracked and all pressure is zero.
  explicit Liveness(const Region &R);

  /// The values that \p N reads and that die within the block.
  llvm::ArrayRef<ValueId> reads(NodeId N) const { return Reads[N]; }
  llvm::ArrayRef<NodeId> readers(ValueId V) const { return Readers[V]; }
  Pressure size(ValueId V) const { return Sizes[V]; }
  /// How many readers each value has. Callers count down in a copy of it.
  const std::vector<uint32_t> &readerCounts() const { return ReaderCounts; }
  /// The pressure at the start of the region.
  Pressure entry() const { return Entry; }

  /// Counts \p N's reads off \p ReadersLeft, and returns the change in
  /// pressure.
  Pressure issue(NodeId N, std::vector<uint32_t> &ReadersLeft) const {
    Pressure Change = Defined[N];
    for (const ValueId V : Reads[N])
      if (--ReadersLeft[V] == 0)
        Change -= Sizes[V];
    return Change;
  }

  /// What issue() would return.
  Pressure change(NodeId N, const std::vector<uint32_t> &ReadersLeft) const {
    Pressure Change = Defined[N];
    for (const ValueId V : Reads[N])
      if (ReadersLeft[V] == 1)
        Change -= Sizes[V];
    return Change;
  }

  /// The highest that each count gets under the order \p Nodes.
  Pressure peak(llvm::ArrayRef<NodeId> Nodes) const;

private:
  Pressure Entry;
  std::vector<Pressure> Defined;
  std::vector<Pressure> Sizes;
  std::vector<uint32_t> ReaderCounts;
  Adjacency<ValueId> Reads;
  Adjacency<NodeId> Readers;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_LIVENESS_H
