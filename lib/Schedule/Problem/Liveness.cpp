//===- Liveness.cpp - Register pressure of any order ----------------------===//

#include "coexec/Schedule/Problem/Liveness.h"
#include "llvm/ADT/MapVector.h"
#include <map>

using namespace llvm;

namespace coexec {
namespace {

constexpr NodeId NoNode = ~0U;

/// What one register holds between two writes.
struct RegisterValue {
  bool HasValue = false;
  NodeId Writer = NoNode; ///< NoNode for a live-in.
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
        endLiveRange(Registers[Register], /*IsLiveOut=*/true);
    for (auto &Entry : Registers)
      endLiveRange(Entry.second, /*IsLiveOut=*/false);
    return {AtStart, AtEnd};
  }

private:
  void read(const RegisterRange &Range, NodeId N) {
    for (uint32_t Register = Range.First; Register < Range.end(); ++Register) {
      RegisterValue &Value = Registers[Register];
      if (Value.HasValue &&
          (Value.Readers.empty() || Value.Readers.back() != N))
        Value.Readers.push_back(N);
    }
  }

  void write(const RegisterRange &Range, NodeId N) {
    for (uint32_t Register = Range.First; Register < Range.end(); ++Register) {
      RegisterValue &Value = Registers[Register];
      endLiveRange(Value, /*IsLiveOut=*/false);
      Value = {true, N, Range.File, {}};
    }
  }

  /// Records the value's pressure. One that is neither read nor live-out has
  /// none.
  void endLiveRange(RegisterValue &Value, bool IsLiveOut) {
    const bool Dies = !IsLiveOut && !Value.Readers.empty();
    if (!std::exchange(Value.HasValue, false) || !(IsLiveOut || Dies))
      return;
    const Pressure One = Pressure::of(Value.File, 1);
    (Value.Writer == NoNode ? AtStart : Defined[Value.Writer]) += One;
    (Dies ? Values[Value.Readers] : AtEnd) += One;
  }

  std::vector<Pressure> &Defined;
  ValuesByReaders &Values;
  MapVector<uint32_t, RegisterValue> Registers;
  Pressure AtStart;
  Pressure AtEnd;
};

} // namespace

Liveness::Liveness(const Region &R) : Defined(R.Code.size()) {
  ValuesByReaders Values;
  if (!R.Allocated) {
    NodeId Begin = 0;
    Pressure AtPreviousEnd;
    for (const Block &B : R.Blocks) {
      const auto [AtStart, AtEnd] =
          BlockScanner(Defined, Values).scan(R, Begin, B);
      // The previous block in the layout need not be a predecessor, so its last
      // node makes up the difference between its live-outs and these live-ins.
      (Begin == 0 ? Entry : Defined[Begin - 1]) += AtStart - AtPreviousEnd;
      AtPreviousEnd = AtEnd;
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
  std::vector<uint32_t> ReadersLeft = ReaderCounts;
  Pressure Live = Entry;
  Pressure Peak = Entry;
  for (const NodeId N : Nodes) {
    Live += issue(N, ReadersLeft);
    Peak = Peak.max(Live);
  }
  return Peak;
}

} // namespace coexec
