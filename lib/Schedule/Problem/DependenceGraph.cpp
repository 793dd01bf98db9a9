//===- DependenceGraph.cpp - Legality and delays --------------------------===//

#include "coexec/Schedule/Problem/DependenceGraph.h"
#include "coexec/Model/Dependences.h"
#include "coexec/Model/Hazards.h"
#include "coexec/Model/Simulation/Steps.h"
#include "coexec/Support/Assert.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

/// The delay that \p D causes, if any. Before allocation, this misses the
/// delays that will come from the reuse of physical registers.
std::optional<Delay> delayOf(const Region &R, const Dependence &D) {
  const Gpu &G = *R.Target;
  const Instruction &From = R.Code[D.From];
  const Instruction &To = R.Code[D.To];
  // A wait's only register is LLVM's stand-in for an asynchronous counter. LLVM
  // does wait for its own loads into the operands of an empty statement.
  const bool AwaitsOperands = To.Op.has(InAssembly) && !From.Op.has(InAssembly);
  if ((To.Op.Is == Kind::Free && !AwaitsOperands) || To.Op.Is == Kind::Wait)
    return std::nullopt;
  Delay Result{D.From};
  Result.Carried = D.Carried;
  Result.WaitStates = requiredWaitStates(G, From, To);
  Result.Pipelined = D.ReadsResult && awaitsResult(G, To.Op, From.Op);
  // Two loads of one kind return in order, so the second may overwrite the
  // first's result without a wait. Scalar loads return in any order.
  const bool RetiresInOrder =
      From.Op.Is == To.Op.Is && From.Op.Is != Kind::ScalarLoad;
  const bool HasResult =
      From.Op.Counts != Counter::Async && From.Op.Counts != Counter::Tensor;
  if (HasResult && (D.ReadsResult || (D.OverwritesResult && !RetiresInOrder)))
    Result.Awaits = From.Op.Counts;
  else if (From.Op.Is == Kind::Memory && To.Op.Is != Kind::Memory &&
           G.AddressLatency != 0)
    Result.Awaits = Counter::Address;
  Result.IsEarly = Result.Awaits == Counter::Load && !R.IsEarly.empty() &&
                   R.IsEarly[D.From] && !R.IsEarly[D.To];
  if (Result.WaitStates == 0 && !Result.Pipelined &&
      Result.Awaits == Counter::None)
    return std::nullopt;
  return Result;
}

bool overwritesVectorSource(const Instruction &From, const Instruction &To) {
  return any_of(From.Operands, [&](const Operand &Source) {
    return !Source.writes() && Source.Registers.isVector() &&
           any_of(To.Operands, [&](const Operand &O) {
             return O.writes() && O.Registers.overlaps(Source.Registers);
           });
  });
}

bool usesVectorResult(const Instruction &From, const Instruction &To) {
  return any_of(From.Operands, [&](const Operand &Result) {
    return Result.writes() && Result.Registers.isVector() &&
           any_of(To.Operands, [&](const Operand &O) {
             return O.Registers.overlaps(Result.Registers);
           });
  });
}

/// The s_wait_alu that \p D needs in expert mode, if any.
std::optional<Delay> expertDelayOf(const Region &R, const Dependence &D) {
  const Instruction &From = R.Code[D.From];
  const Instruction &To = R.Code[D.To];
  Delay Result{D.From};
  Result.Carried = D.Carried;
  if (From.Op.usesVectorPort() && To.Op.isVectorAccess()) {
    Result.Awaits = Counter::VectorResults;
    Result.OnlyOverwritesSource = !usesVectorResult(From, To);
    if (!Result.OnlyOverwritesSource || overwritesVectorSource(From, To))
      return Result;
  } else if (From.Op.isVectorAccess() && To.Op.Is != Kind::Free &&
             overwritesVectorSource(From, To)) {
    Result.Awaits = Counter::VectorSources;
    return Result;
  }
  return std::nullopt;
}

/// An empty statement or a wait names results only to hold their users back.
bool passesOperandsThrough(const Instruction &I) {
  return I.Op.has(InAssembly) &&
         (I.Op.Is == Kind::Free || I.Op.Is == Kind::Wait || I.Op.isBarrier());
}

/// The dependences that cost time, if they differ from those that bind.
std::optional<std::vector<Dependence>> findTimedDependences(const Region &R) {
  if (none_of(R.Code, passesOperandsThrough))
    return std::nullopt;
  std::vector<Instruction> Code = R.Code;
  for (Instruction &I : make_filter_range(Code, passesOperandsThrough))
    erase_if(I.Operands, std::mem_fn(&Operand::writes));
  return findDependences(Code, R.IsLoop);
}

/// The operations as they will run: those of rare blocks take no time, and a
/// loop's last branch jumps.
std::vector<Operation> operationsOf(const Region &R) {
  std::vector<Operation> Ops;
  for (const Block &B : R.Blocks) {
    while (Ops.size() < B.End) {
      Operation &Op = Ops.emplace_back(
          B.IsRare ? Operation() : operationOf(R.Code[Ops.size()]));
      Op.Traits |= R.ExpertMode && Op.isVectorAccess() ? Expert : 0;
    }
  }
  const auto Last =
      find_if(reverse(Ops), [](const Operation &Op) { return Op.has(Branch); });
  if (R.IsLoop && Last != Ops.rend())
    takeBranch(*R.Target, *Last);
  return Ops;
}

/// Adds edges that keep each node in its basic block: from the previous block's
/// last node to each root, and from each leaf to its own block's last node.
void separateBlocks(const Region &R, std::vector<Edge> &Edges) {
  std::vector<bool> HasPredecessor(R.Code.size());
  std::vector<bool> HasSuccessor(R.Code.size());
  NodeId Begin = 0;
  std::vector<NodeId> BlockEnd(R.Code.size());
  for (const Block &B : R.Blocks) {
    std::fill(BlockEnd.begin() + Begin, BlockEnd.begin() + B.End, B.End);
    Begin = B.End;
  }
  for (const Edge &E : Edges)
    if (BlockEnd[E.From] == BlockEnd[E.To])
      HasSuccessor[E.From] = HasPredecessor[E.To] = true;
  Begin = 0;
  for (const Block &B : R.Blocks) {
    for (NodeId N = Begin; N < B.End; ++N) {
      if (Begin != 0 && !HasPredecessor[N])
        Edges.push_back({Begin - 1, N});
      if (N + 1 != B.End && !HasSuccessor[N])
        Edges.push_back({N, B.End - 1});
      // The score cannot tell one order of a rare block from another.
      if (N + 1 != B.End && B.IsRare)
        Edges.push_back({N, N + 1});
    }
    Begin = B.End;
  }
}

} // namespace

DependenceGraph::DependenceGraph(const Region &R) : R(R) {
  COEXEC_ASSERT(!R.Blocks.empty() && R.Blocks.back().End == R.Code.size(),
                "the blocks must cover the code");
  Ops = operationsOf(R);

  std::vector<Edge> Edges = R.Constraints;
  Adjacency<Delay>::Entries DelaysByNode;
  const std::vector<Dependence> Binding = findDependences(R.Code, R.IsLoop);
  for (const Dependence &D : Binding)
    if (!D.Carried)
      Edges.push_back({D.From, D.To});
  const auto Timed = findTimedDependences(R);
  for (const Dependence &D : Timed ? *Timed : Binding) {
    if (const std::optional<Delay> Found = delayOf(R, D))
      DelaysByNode.emplace_back(D.To, *Found);
    if (const auto Found = R.ExpertMode ? expertDelayOf(R, D) : std::nullopt)
      DelaysByNode.emplace_back(D.To, *Found);
  }
  for (const Edge &E : R.LdsWaits)
    DelaysByNode.emplace_back(
        E.To, Delay{E.From, 0, Ops[E.From].Counts, false, E.To < E.From});
  Delays = {size(), DelaysByNode};

  separateBlocks(R, Edges);
  Adjacency<NodeId>::Entries Pairs;
  for (const Edge &E : Edges)
    Pairs.emplace_back(E.To, E.From);
  sort(Pairs);
  Pairs.erase(llvm::unique(Pairs), Pairs.end());
  Predecessors = {size(), Pairs};
  for (auto &[To, From] : Pairs)
    std::swap(To, From);
  Successors = {size(), Pairs};
  COEXEC_ASSERT(isLegal(incomingOrder()), "an edge points backward");
}

Order DependenceGraph::incomingOrder() const {
  Order Nodes(size());
  std::iota(Nodes.begin(), Nodes.end(), 0);
  return Nodes;
}

bool DependenceGraph::isLegal(ArrayRef<NodeId> Nodes) const {
  std::vector<bool> Seen(size());
  for (const NodeId N : Nodes) {
    if (N >= size() || Seen[N] ||
        !all_of(predecessors(N), [&](NodeId P) { return Seen[P]; }))
      return false;
    Seen[N] = true;
  }
  return Nodes.size() == size();
}

std::vector<uint32_t> positionsIn(ArrayRef<NodeId> Nodes) {
  std::vector<uint32_t> Positions(Nodes.size());
  for (const auto [Position, N] : enumerate(Nodes))
    Positions[N] = Position;
  return Positions;
}

} // namespace coexec
