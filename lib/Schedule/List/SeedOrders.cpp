//===- SeedOrders.cpp - The broad shape of an order -----------------------===//

#include "coexec/Schedule/List/SeedOrders.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

/// Emits nodes on demand, each after whatever it still needs.
class Drawer {
public:
  Drawer(const DependenceGraph &G, const Liveness &Live)
      : G(G), Live(Live), Unread(Live.readerCounts()), Unmet(G.size()),
        Emitted(G.size()), Depth(G.size()) {
    for (NodeId N = 0; N < G.size(); ++N) {
      Unmet[N] = G.predecessors(N).size();
      for (const NodeId P : G.predecessors(N))
        Depth[N] = std::max(Depth[N], Depth[P] + 1);
    }
  }

  bool emitted(NodeId N) const { return Emitted[N]; }

  void demand(NodeId Root) {
    SmallVector<NodeId, 64> Stack{Root};
    while (!Stack.empty()) {
      const NodeId N = Stack.back();
      if (Emitted[N] || Unmet[N] == 0) {
        Stack.pop_back();
        if (!Emitted[N])
          emit(N);
        continue;
      }
      // The deepest operand goes first, so that shallow ones wait least.
      const size_t Base = Stack.size();
      for (const NodeId P : G.predecessors(N))
        if (!Emitted[P])
          Stack.push_back(P);
      std::sort(Stack.begin() + Base, Stack.end(), [&](NodeId A, NodeId B) {
        return std::tie(Depth[A], B) < std::tie(Depth[B], A);
      });
    }
  }

  /// Nodes that \p Root still needs, up to \p Limit.
  unsigned missing(NodeId Root, unsigned Limit) const {
    SmallVector<NodeId, 32> Found{Root};
    for (size_t I = 0; I < Found.size() && Found.size() < Limit; ++I)
      for (const NodeId P : G.predecessors(Found[I]))
        if (!Emitted[P] && Found.size() < Limit && !is_contained(Found, P))
          Found.push_back(P);
    return Found.size();
  }

  Order finish() {
    for (NodeId N = 0; N < G.size(); ++N)
      demand(N);
    return std::move(Result);
  }

private:
  /// Also emits what that makes possible and gives registers back.
  void emit(NodeId First) {
    SmallVector<NodeId, 16> Work{First};
    while (!Work.empty()) {
      const NodeId N = Work.pop_back_val();
      if (Emitted[N])
        continue;
      Emitted[N] = true;
      Result.push_back(N);
      Live.issue(N, Unread);
      for (const NodeId S : reverse(G.successors(N)))
        if (--Unmet[S] == 0 && frees(S))
          Work.push_back(S);
      for (const ValueId V : Live.reads(N))
        if (Unread[V] == 1)
          for (const NodeId Last : Live.readers(V))
            if (!Emitted[Last] && Unmet[Last] == 0 && frees(Last))
              Work.push_back(Last);
    }
  }

  bool frees(NodeId N) const {
    return G.op(N).isValu() && Live.change(N, Unread).Vector < 0;
  }

  const DependenceGraph &G;
  const Liveness &Live;
  std::vector<uint32_t> Unread;
  std::vector<uint32_t> Unmet;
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

void drawFewestLoads(Drawer &D, Order Left) {
  constexpr size_t Candidates = 64;
  constexpr unsigned FarOff = 24;
  std::reverse(Left.begin(), Left.end());
  while (!Left.empty()) {
    auto Best = Left.rbegin();
    unsigned Fewest = FarOff;
    const auto End = Left.rbegin() + std::min(Candidates, Left.size());
    for (auto It = Left.rbegin(); It != End && Fewest > 1; ++It) {
      if (const unsigned Missing = D.missing(*It, Fewest); Missing < Fewest) {
        Best = It;
        Fewest = Missing;
      }
    }
    D.demand(*Best);
    Left.erase(std::next(Best).base());
  }
}

} // namespace

Order buildSeedOrder(SeedKind Shape, const DependenceGraph &G,
                     const Liveness &Live) {
  if (Shape == SeedKind::Incoming)
    return G.incomingOrder();
  Drawer D(G, Live);
  const Order Products = nodesOfKind(G, {Kind::Matrix});
  const auto EndsChain = [&](NodeId N) {
    return none_of(G.successors(N),
                   [&](NodeId S) { return G.op(S).Is == Kind::Matrix; });
  };
  switch (Shape) {
  case SeedKind::Incoming:
  case SeedKind::JustInTime:
    for (const NodeId N : Products)
      D.demand(N);
    break;
  case SeedKind::FewestLoads:
    drawFewestLoads(D, Products);
    break;
  case SeedKind::LoadsFirst:
    for (const NodeId N : nodesOfKind(G, {Kind::Memory}))
      D.demand(N);
    [[fallthrough]];
  case SeedKind::ChainByChain:
    for (const NodeId N : Products)
      if (EndsChain(N))
        D.demand(N);
    break;
  }
  return D.finish();
}

} // namespace coexec
