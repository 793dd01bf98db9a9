//===- Liveness.cpp - Register pressure of any order ----------------------===//

#include "coexec/Schedule/Problem/Liveness.h"
#include "llvm/ADT/MapVector.h"
#include <map>

using namespace llvm;

namespace coexec {
namespace {

constexpr NodeId NoNode = ~0U;

/// What one register holds between two writes.
struct Lane {
  bool HasValue = false;
  NodeId Writer = NoNode;
  RegisterFile File = RegisterFile::Special;
  std::vector<NodeId> Readers;
};

/// Values are told apart by their readers alone: that decides when they die.
using ValuesByReaders = std::map<std::vector<NodeId>, Pressure>;

class BlockScanner {
public:
  BlockScanner(std::vector<Pressure> &Defined, ValuesByReaders &Values)
      : Defined(Defined), Values(Values) {}

  /// Returns the pressure at the start and at the end of the block.
  std::pair<Pressure, Pressure> scan(const Region &R, NodeId Begin,
                                     const Block &B) {
    for (const RegisterRange &Range : B.LiveIn)
      write(Range, NoNode);
    for (NodeId N = Begin; N < B.End; ++N) {
      for (const Operand &O : R.Code[N].Operands)
        if (!O.writes())
          read(O.Registers, N);
      for (const Operand &O : R.Code[N].Operands)
        if (O.writes())
          write(O.Registers, N);
    }
    for (const RegisterRange &Range : B.LiveOut)
      for (uint32_t Register = Range.First; Register < Range.end(); ++Register)
        retire(Lanes[Register], /*LivesOn=*/true);
    for (auto &Entry : Lanes)
      retire(Entry.second, /*LivesOn=*/false);
    return {AtStart, AtEnd};
  }

private:
  void read(const RegisterRange &Range, NodeId N) {
    for (uint32_t Register = Range.First; Register < Range.end(); ++Register) {
      Lane &L = Lanes[Register];
      if (L.HasValue && (L.Readers.empty() || L.Readers.back() != N))
        L.Readers.push_back(N);
    }
  }

  void write(const RegisterRange &Range, NodeId N) {
    for (uint32_t Register = Range.First; Register < Range.end(); ++Register) {
      Lane &L = Lanes[Register];
      retire(L, /*LivesOn=*/false);
      L = {true, N, Range.File, {}};
    }
  }

  void retire(Lane &L, bool LivesOn) {
    const bool Dies = !LivesOn && !L.Readers.empty();
    if (!std::exchange(L.HasValue, false) || !(LivesOn || Dies))
      return;
    const Pressure One = Pressure::of(L.File, 1);
    (L.Writer == NoNode ? AtStart : Defined[L.Writer]) += One;
    (Dies ? Values[L.Readers] : AtEnd) += One;
  }

  std::vector<Pressure> &Defined;
  ValuesByReaders &Values;
  MapVector<uint32_t, Lane> Lanes;
  Pressure AtStart;
  Pressure AtEnd;
};

} // namespace

Liveness::Liveness(const Region &R) : Defined(R.Code.size()) {
  ValuesByReaders Values;
  if (!R.Allocated) {
    NodeId Begin = 0;
    Pressure Left;
    for (const Block &B : R.Blocks) {
      const auto [AtStart, AtEnd] =
          BlockScanner(Defined, Values).scan(R, Begin, B);
      // The block before it in the layout need not be a predecessor.
      (Begin == 0 ? Entry : Defined[Begin - 1]) += AtStart - Left;
      Left = AtEnd;
      Begin = B.End;
    }
  }

  Adjacency<ValueId>::Entries ByNode;
  Adjacency<NodeId>::Entries ByValue;
  for (const auto &[Nodes, Size] : Values) {
    for (const NodeId N : Nodes) {
      ByNode.emplace_back(N, Sizes.size());
      ByValue.emplace_back(Sizes.size(), N);
    }
    Sizes.push_back(Size);
    ReaderCounts.push_back(Nodes.size());
  }
  Reads = {R.Code.size(), ByNode};
  Readers = {Sizes.size(), ByValue};
}

Pressure Liveness::peak(ArrayRef<NodeId> Nodes) const {
  std::vector<uint32_t> Unread = ReaderCounts;
  Pressure Live = Entry;
  Pressure Peak = Entry;
  for (const NodeId N : Nodes) {
    Live += issue(N, Unread);
    Peak = Peak.max(Live);
  }
  return Peak;
}

} // namespace coexec
