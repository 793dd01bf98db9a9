//===- Cuts.cpp - Where a loop can be rotated -----------------------------===//

#include "coexec/Schedule/Problem/Cuts.h"
#include "coexec/Model/Dependences.h"
#include "coexec/Schedule/Problem/Adjacency.h"
#include "coexec/Support/Assert.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include <map>

using namespace llvm;

namespace coexec {
namespace {

/// For each node, those that have to be in the head if it is: mainly its
/// predecessors. A local register is treated differently. Its definition and
/// its uses must be on the same side of the cut, but since it is dead at the
/// cut, its anti and output dependences do not matter.
Adjacency<NodeId> findHeadRequirements(const Region &Loop,
                                       const LoopShape &Shape) {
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

/// The cut whose head has the first \p Position nodes, the branches, and all
/// that those require.
Cut cutAt(const Adjacency<NodeId> &Requirements, NodeId FirstBranch,
          ArrayRef<NodeId> Nodes, size_t Position) {
  BitVector InHead(Nodes.size());
  Order Worklist(Nodes.begin(), Nodes.begin() + Position);
  append_range(Worklist, Nodes.drop_front(FirstBranch));
  while (!Worklist.empty()) {
    const NodeId N = Worklist.back();
    Worklist.pop_back();
    if (!InHead[N])
      append_range(Worklist, Requirements[N]);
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
                          ArrayRef<NodeId> Nodes, const Heuristics &Constants) {
  COEXEC_ASSERT(Loop.IsLoop && Loop.Blocks.size() == 1,
                "only a loop of one block can be cut");
  const auto IsMatrix = [&](NodeId N) {
    return Loop.Code[N].Op.Is == Kind::Matrix;
  };
  std::vector<size_t> MatrixPositions;
  for (const auto [Position, N] : enumerate(Nodes))
    if (IsMatrix(N))
      MatrixPositions.push_back(Position);
  if (MatrixPositions.empty() || !Shape.MayRotate)
    return {};

  // How much of the matrix work goes into the head. With none, the head is just
  // the first reads, which is classic prefetching. The rest are empirical.
  constexpr unsigned Sixteenths[] = {0, 8, 2, 12, 4};
  const Adjacency<NodeId> Requirements = findHeadRequirements(Loop, Shape);
  std::vector<Cut> Cuts;
  for (const unsigned HeadShare :
       ArrayRef(Sixteenths).take_front(Constants.Cuts)) {
    Cut Next = cutAt(Requirements, Shape.FirstBranch, Nodes,
                     MatrixPositions[MatrixPositions.size() * HeadShare / 16]);
    if (any_of(ArrayRef(Next.Nodes).take_front(Next.HeadBegin), IsMatrix) &&
        !is_contained(Cuts, Next))
      Cuts.push_back(std::move(Next));
  }
  return Cuts;
}

Region rotated(const Region &Loop, const Cut &At) {
  COEXEC_ASSERT(At.HeadBegin < At.Nodes.size(), "the head holds the branch");
  Region Result = Loop;
  Result.Constraints.clear();
  Result.LdsWaits.clear();
  for (const auto [I, N] : zip_equal(Result.Code, At.Nodes))
    I = Loop.Code[N];

  // The new loop starts where the tail does. What is live there follows from
  // the old live-outs, by walking backward through the tail.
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
