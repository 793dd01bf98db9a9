//===- Liveness.h - Register pressure of any order --------------*- C++ -*-===//
//
// Follows each 32-bit lane of each tuple. Lanes that are written together and
// read by the same nodes form one value.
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

  /// What becomes live at \p N.
  Pressure defined(NodeId N) const { return Defined[N]; }
  /// The values that \p N reads and that die within the block.
  llvm::ArrayRef<ValueId> reads(NodeId N) const { return Reads[N]; }
  llvm::ArrayRef<NodeId> readers(ValueId V) const { return Readers[V]; }
  Pressure size(ValueId V) const { return Sizes[V]; }
  /// How many readers each value has, to count down.
  const std::vector<uint32_t> &readerCounts() const { return ReaderCounts; }
  Pressure entry() const { return Entry; }

  /// The change in pressure from issuing \p N, which \p Unread then reflects.
  Pressure issue(NodeId N, std::vector<uint32_t> &Unread) const {
    Pressure Change = Defined[N];
    for (const ValueId V : Reads[N])
      if (--Unread[V] == 0)
        Change -= Sizes[V];
    return Change;
  }

  /// The change that issuing \p N would make.
  Pressure change(NodeId N, const std::vector<uint32_t> &Unread) const {
    Pressure Change = Defined[N];
    for (const ValueId V : Reads[N])
      if (Unread[V] == 1)
        Change -= Sizes[V];
    return Change;
  }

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
