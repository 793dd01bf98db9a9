//===- SeedOrders.cpp - Starting points for the list scheduler ------------===//

#include "coexec/Schedule/List/SeedOrders.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

/// Builds a legal order by depth-first search from the nodes that it is given.
class SeedBuilder {
public:
  SeedBuilder(const DependenceGraph &G, const Liveness &Live)
      : G(G), Live(Live), ReadersLeft(Live.readerCounts()),
        PredecessorsLeft(G.size()), Emitted(G.size()), Depth(G.size()) {
    for (NodeId N = 0; N < G.size(); ++N) {
      PredecessorsLeft[N] = G.predecessors(N).size();
      for (const NodeId P : G.predecessors(N))
        Depth[N] = std::max(Depth[N], Depth[P] + 1);
    }
  }

  void emitWithDependences(NodeId Root) {
    SmallVector<NodeId, 64> Stack{Root};
    while (!Stack.empty()) {
      const NodeId N = Stack.back();
      if (Emitted[N] || PredecessorsLeft[N] == 0) {
        Stack.pop_back();
        if (!Emitted[N])
          emit(N);
        continue;
      }
      // The deepest operand goes first, so that the results of the shallow ones
      // are live for the shortest time.
      const size_t Base = Stack.size();
      for (const NodeId P : G.predecessors(N))
        if (!Emitted[P])
          Stack.push_back(P);
      std::sort(Stack.begin() + Base, Stack.end(), [&](NodeId A, NodeId B) {
        return std::tie(Depth[A], B) < std::tie(Depth[B], A);
      });
    }
  }

  /// How many nodes would be emitted for \p Root, up to \p Limit.
  unsigned countMissing(NodeId Root, unsigned Limit) const {
    SmallVector<NodeId, 32> Found{Root};
    for (size_t I = 0; I < Found.size() && Found.size() < Limit; ++I)
      for (const NodeId P : G.predecessors(Found[I]))
        if (!Emitted[P] && Found.size() < Limit && !is_contained(Found, P))
          Found.push_back(P);
    return Found.size();
  }

  Order finish() {
    for (NodeId N = 0; N < G.size(); ++N)
      emitWithDependences(N);
    return std::move(Result);
  }

private:
  /// Emits \p First, and then any vector instruction that has become ready and
  /// would lower the pressure.
  void emit(NodeId First) {
    SmallVector<NodeId, 16> Worklist{First};
    while (!Worklist.empty()) {
      const NodeId N = Worklist.pop_back_val();
      if (Emitted[N])
        continue;
      Emitted[N] = true;
      Result.push_back(N);
      Live.issue(N, ReadersLeft);
      for (const NodeId S : reverse(G.successors(N)))
        if (--PredecessorsLeft[S] == 0 && freesRegisters(S))
          Worklist.push_back(S);
      for (const ValueId V : Live.reads(N))
        if (ReadersLeft[V] == 1)
          for (const NodeId Last : Live.readers(V))
            if (!Emitted[Last] && PredecessorsLeft[Last] == 0 &&
                freesRegisters(Last))
              Worklist.push_back(Last);
    }
  }

  bool freesRegisters(NodeId N) const {
    return G.op(N).isValu() && Live.change(N, ReadersLeft).Vector < 0;
  }

  const DependenceGraph &G;
  const Liveness &Live;
  std::vector<uint32_t> ReadersLeft;
  std::vector<uint32_t> PredecessorsLeft;
  std::vector<bool> Emitted;
  std::vector<uint32_t> Depth;
  Order Result;
};

Order nodesOfKind(const DependenceGraph &G, std::initializer_list<Kind> Kinds) {
  Order Nodes;
  for (NodeId N = 0; N < G.size(); ++N)
    if (is_contained(Kinds, G.op(N).Is))
      Nodes.push_back(N);
  return Nodes;
}

void emitByFewestLoads(SeedBuilder &Builder, Order Remaining,
                       const Heuristics &Constants) {
  std::reverse(Remaining.begin(), Remaining.end());
  while (!Remaining.empty()) {
    auto Best = Remaining.rbegin();
    unsigned Fewest = Constants.SeedMissing;
    const auto End =
        Remaining.rbegin() +
        std::min<size_t>(Constants.SeedCandidates, Remaining.size());
    for (auto It = Remaining.rbegin(); It != End && Fewest > 1; ++It) {
      if (const unsigned Missing = Builder.countMissing(*It, Fewest);
          Missing < Fewest) {
        Best = It;
        Fewest = Missing;
      }
    }
    Builder.emitWithDependences(*Best);
    Remaining.erase(std::next(Best).base());
  }
}

} // namespace

Order buildSeedOrder(SeedKind Seed, const DependenceGraph &G,
                     const Liveness &Live, const Heuristics &Constants) {
  if (Seed == SeedKind::Incoming)
    return G.incomingOrder();
  SeedBuilder Builder(G, Live);
  const Order MatrixNodes = nodesOfKind(G, {Kind::Matrix});
  const auto EndsChain = [&](NodeId N) {
    return none_of(G.successors(N),
                   [&](NodeId S) { return G.op(S).Is == Kind::Matrix; });
  };
  switch (Seed) {
  case SeedKind::Incoming:
  case SeedKind::JustInTime:
    for (const NodeId N : MatrixNodes)
      Builder.emitWithDependences(N);
    break;
  case SeedKind::FewestLoads:
    emitByFewestLoads(Builder, MatrixNodes, Constants);
    break;
  case SeedKind::LoadsFirst:
    for (const NodeId N : nodesOfKind(G, {Kind::Memory}))
      Builder.emitWithDependences(N);
    [[fallthrough]];
  case SeedKind::ChainByChain:
    for (const NodeId N : MatrixNodes)
      if (EndsChain(N))
        Builder.emitWithDependences(N);
    break;
  }
  return Builder.finish();
}

} // namespace coexec
