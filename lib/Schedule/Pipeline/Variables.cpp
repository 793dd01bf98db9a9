//===- Variables.cpp - Values that outlive the next write -----------------===//

#include "coexec/Schedule/Pipeline/Variables.h"
#include "coexec/Model/Dependences.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"

using namespace llvm;

namespace coexec {
namespace {

/// A copy of more takes more than one instruction.
constexpr unsigned MaxRelayedDwords = 2;

/// The accesses to global memory, the branches, and the arithmetic and loads
/// that they depend on.
BitVector findAddressing(const Region &Loop, NodeId FirstBranch) {
  Adjacency<NodeId>::Entries Pairs;
  for (const Dependence &D : findDependences(Loop.Code, /*IsLoop=*/true))
    if (const Kind From = Loop.Code[D.From].Op.Is;
        D.ReadsResult && From != Kind::Matrix && From != Kind::Lds)
      Pairs.emplace_back(D.To, D.From);
  const Adjacency<NodeId> Producers(Loop.Code.size(), Pairs);
  Order Worklist;
  for (const auto &[N, I] : enumerate(Loop.Code))
    if (N >= FirstBranch || isLongLoad(I) || I.Op.has(WritesLds))
      Worklist.push_back(N);
  BitVector Found(Loop.Code.size());
  while (!Worklist.empty()) {
    const NodeId N = Worklist.back();
    Worklist.pop_back();
    if (!Found[N])
      append_range(Worklist, Producers[N]);
    Found.set(N);
  }
  return Found;
}

/// The dwords of one variable that a node reads and writes.
struct Access {
  NodeId Node = 0;
  uint64_t Reads = 0;
  uint64_t Writes = 0;
};

std::vector<SmallVector<Access, 4>> findAccesses(const Region &Loop,
                                                 const LoopShape &Shape) {
  DenseMap<uint32_t, unsigned> Owners;
  for (const auto &[Index, Range] : enumerate(Shape.Variables))
    for (const uint32_t R : seq(Range.First, Range.end()))
      Owners[R] = Index;
  std::vector<SmallVector<Access, 4>> Found(Shape.Variables.size());
  for (const auto &[N, I] : enumerate(Loop.Code)) {
    for (const Operand &O : I.Operands) {
      const auto Owner = Owners.find(O.Registers.First);
      if (Owner == Owners.end())
        continue;
      auto &Own = Found[Owner->second];
      if (Own.empty() || Own.back().Node != N)
        Own.push_back({static_cast<NodeId>(N)});
      (O.writes() ? Own.back().Writes : Own.back().Reads) |=
          maskTrailingOnes<uint64_t>(O.Registers.Count)
          << (O.Registers.First - Shape.Variables[Owner->second].First);
    }
  }
  return Found;
}

Variable variableOf(const RegisterRange &Range, ArrayRef<Access> Accesses,
                    const Region &Loop, const BitVector &Addressing) {
  Variable V{Range};
  bool IsInAssembly = false;
  for (const Access &A : Accesses) {
    const Instruction &I = Loop.Code[A.Node];
    IsInAssembly |= I.Op.has(InAssembly);
    if (A.Writes != 0) {
      V.Writers.push_back(A.Node);
      V.IsLoaded |= I.Op.accessesMemory();
    }
  }
  uint64_t Written = 0;
  bool KeepsOldValue = false;
  for (const Access &A : Accesses) {
    const bool IsCarried = A.Node < V.Writers.front();
    if (IsCarried || A.Node > V.Writers.back()) {
      V.Readers.push_back({A.Node, IsCarried, Addressing[A.Node]});
      continue;
    }
    if (A.Writes == 0)
      V.Between.push_back(A.Node);
    KeepsOldValue |= (A.Reads & ~Written) != 0;
    Written |= A.Writes;
  }
  // LLVM does not know when the result of a load in assembly is ready to copy.
  V.MayBeRelayed = !IsInAssembly && Range.Count <= MaxRelayedDwords &&
                   any_of(V.Readers, std::mem_fn(&Variable::Reader::FeedsLoad));
  V.MayAlternate = !IsInAssembly && !KeepsOldValue &&
                   Written == maskTrailingOnes<uint64_t>(Range.Count);
  return V;
}

} // namespace

bool isLongLoad(const Instruction &I) {
  return (I.Op.Is == Kind::Memory || I.Op.Is == Kind::ScalarLoad) &&
         !I.Op.has(Scratch) && !I.Op.has(WritesLds) && !I.Op.has(InAssembly) &&
         I.Op.Counts != Counter::Store &&
         any_of(I.Operands, [&](const Operand &O) {
           return O.writes() && O.Registers.File != RegisterFile::Special &&
                  O.Registers.isVector() == (I.Op.Is == Kind::Memory);
         });
}

std::vector<Variable> findVariables(const Region &Loop,
                                    const LoopShape &Shape) {
  const BitVector Addressing = findAddressing(Loop, Shape.FirstBranch);
  const auto Accesses = findAccesses(Loop, Shape);
  std::vector<Variable> Variables;
  for (const auto &[Range, Own] : zip_equal(Shape.Variables, Accesses))
    Variables.push_back(variableOf(Range, Own, Loop, Addressing));
  return Variables;
}

std::vector<Renaming> findRenamings(ArrayRef<Variable> Variables,
                                    const ModuloSchedule &Schedule,
                                    ArrayRef<unsigned> Alternating) {
  const std::vector<uint32_t> Positions = positionsIn(Schedule.Nodes);
  const auto IsEarlier = [&](NodeId A, NodeId B) {
    return Positions[A] < Positions[B];
  };
  std::vector<Renaming> Found;
  for (const auto &[Index, V] : enumerate(Variables)) {
    Renaming New{static_cast<unsigned>(Index), is_contained(Alternating, Index),
                 *min_element(V.Writers, IsEarlier)};
    for (const Variable::Reader &R : V.Readers) {
      int Age = 0;
      if (New.Alternates)
        Age = R.IsCarried ? 1 : 0;
      else if (V.MayBeRelayed)
        Age = V.distance(R, Schedule.Lead) -
              (IsEarlier(R.Node, New.FirstWriter) ? 1 : 0);
      if (Age > 0)
        New.Ages.emplace_back(R.Node, Age);
    }
    if (New.Alternates || !New.Ages.empty())
      Found.push_back(std::move(New));
  }
  return Found;
}

} // namespace coexec
