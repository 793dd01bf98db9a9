//===- Cuts.cpp - Where a loop can be rotated -----------------------------===//

#include "coexec/Schedule/Problem/Cuts.h"
#include "coexec/Model/Dependences.h"
#include "coexec/Schedule/Problem/Adjacency.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include <map>

using namespace llvm;

namespace coexec {
namespace {

/// For each node, those that have to be in the head if it is. The writer and
/// the readers of a local register stay together, and are otherwise free.
Adjacency<NodeId> findCompanions(const Region &Loop, const LoopShape &Shape) {
  Adjacency<NodeId>::Entries Pairs;
  const auto IsLocal = [&](const Operand &O) {
    return any_of(Shape.Local, [&](const RegisterRange &Range) {
      return Range.overlaps(O.Registers);
    });
  };
  std::vector<Instruction> Code = Loop.Code;
  DenseMap<uint32_t, NodeId> Writers;
  for (const auto &[N, I] : enumerate(Code)) {
    for (const bool Writes : {false, true}) {
      for (const Operand &O : make_filter_range(I.Operands, IsLocal)) {
        for (const uint32_t R : seq(O.Registers.First, O.Registers.end())) {
          if (O.writes() && Writes) {
            Writers[R] = N;
          } else if (!O.writes() && !Writes && Writers.contains(R)) {
            Pairs.emplace_back(N, Writers[R]);
            Pairs.emplace_back(Writers[R], N);
          }
        }
      }
    }
    erase_if(I.Operands, IsLocal);
  }
  for (const Dependence &D : findDependences(Code, /*IsLoop=*/false))
    Pairs.emplace_back(D.To, D.From);
  for (const Edge &E : Loop.Constraints)
    if (E.To < Shape.FirstBranch)
      Pairs.emplace_back(E.To, E.From);
  // No wave should branch between the halves of a barrier.
  std::optional<NodeId> Signal;
  for (const auto &[N, I] : enumerate(Code)) {
    if (I.Op.Is == Kind::Signal)
      Signal = N;
    else if (I.Op.Is == Kind::BarrierWait && Signal)
      Pairs.emplace_back(*Signal, N);
  }
  return {Code.size(), Pairs};
}

Cut cutAt(const Adjacency<NodeId> &Companions, NodeId FirstBranch,
          ArrayRef<NodeId> Nodes, size_t Position) {
  BitVector InHead(Nodes.size());
  Order Work(Nodes.begin(), Nodes.begin() + Position);
  append_range(Work, Nodes.drop_front(FirstBranch));
  while (!Work.empty()) {
    const NodeId N = Work.back();
    Work.pop_back();
    if (!InHead[N])
      append_range(Work, Companions[N]);
    InHead.set(N);
  }
  Cut Result;
  for (const NodeId N : Nodes)
    if (!InHead[N])
      Result.Nodes.push_back(N);
  Result.HeadBegin = Result.Nodes.size();
  for (const NodeId N : Nodes)
    if (InHead[N])
      Result.Nodes.push_back(N);
  return Result;
}

} // namespace

std::vector<Cut> findCuts(const Region &Loop, const LoopShape &Shape,
                          ArrayRef<NodeId> Nodes, unsigned Most) {
  const auto IsProduct = [&](NodeId N) {
    return Loop.Code[N].Op.Is == Kind::Matrix;
  };
  std::vector<size_t> Products;
  for (const auto [Position, N] : enumerate(Nodes))
    if (IsProduct(N))
      Products.push_back(Position);
  if (Products.empty())
    return {};

  // Sixteenths of the matrix work that go into the head.
  constexpr unsigned Shares[] = {0, 8, 2, 12, 4};
  const Adjacency<NodeId> Companions = findCompanions(Loop, Shape);
  std::vector<Cut> Cuts;
  for (const unsigned Share : ArrayRef(Shares).take_front(Most)) {
    Cut Next = cutAt(Companions, Shape.FirstBranch, Nodes,
                     Products[Products.size() * Share / 16]);
    if (any_of(ArrayRef(Next.Nodes).take_front(Next.HeadBegin), IsProduct) &&
        !is_contained(Cuts, Next))
      Cuts.push_back(std::move(Next));
  }
  return Cuts;
}

Region rotated(const Region &Loop, const Cut &At) {
  Region Result = Loop;
  Result.Constraints.clear();
  Result.LdsWaits.clear();
  for (const auto [I, N] : zip_equal(Result.Code, At.Nodes))
    I = Loop.Code[N];

  std::map<uint32_t, RegisterFile> Live;
  const auto Add = [&](const RegisterRange &Range) {
    for (const uint32_t R : seq(Range.First, Range.end()))
      Live[R] = Range.File;
  };
  Block &Body = Result.Blocks.front();
  for_each(Body.LiveOut, Add);
  for (const Instruction &I :
       reverse(ArrayRef(Result.Code).take_front(At.HeadBegin))) {
    for (const Operand &O : I.Operands)
      if (O.writes())
        Live.erase(Live.lower_bound(O.Registers.First),
                   Live.lower_bound(O.Registers.end()));
    for (const Operand &O : I.Operands)
      if (!O.writes() && O.Registers.First >= RegisterRange::FirstVirtual)
        Add(O.Registers);
  }
  Body.LiveIn.clear();
  for (const auto &[R, File] : Live)
    Body.LiveIn.push_back({R, 1, File});
  Body.LiveOut = Body.LiveIn;
  return Result;
}

} // namespace coexec
