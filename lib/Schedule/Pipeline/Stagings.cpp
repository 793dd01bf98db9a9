//===- Stagings.cpp - The leads that are worth a search -------------------===//

#include "coexec/Schedule/Pipeline/Stagings.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"

using namespace llvm;

namespace coexec {
namespace {

/// \p Roots, and all that they depend on through the edges that \p Follows.
BitVector closureOf(const LoopGraph &G, Order Roots,
                    function_ref<bool(const Precedence &)> Follows) {
  BitVector Found(G.size());
  while (!Roots.empty()) {
    const NodeId N = Roots.back();
    Roots.pop_back();
    if (Found[N])
      continue;
    Found.set(N);
    for (const Precedence &P : make_filter_range(G.predecessors(N), Follows))
      Roots.push_back(P.From);
  }
  return Found;
}

Order branchesOf(const LoopGraph &G) {
  const auto Branches = seq(G.Shape.FirstBranch, G.size());
  return {Branches.begin(), Branches.end()};
}

/// \p From with the leads \p Lead. Nodes move to the end of its order by as
/// much as their lead has grown, which keeps what runs before what.
ModuloSchedule retimed(const LoopGraph &G, const ModuloSchedule &From,
                       Leads Lead) {
  ModuloSchedule Result{From.Nodes, std::move(Lead)};
  const auto Growth = [&](NodeId N) { return Result.Lead[N] - From.Lead[N]; };
  // The branches stay last, and nothing may come between them and their SCC.
  BitVector IsLast(G.size());
  if (Growth(G.size() - 1) == 0)
    IsLast = closureOf(G, branchesOf(G), [&](const Precedence &P) {
      return P.Is == Precedence::Status || P.Is == Precedence::SameStage;
    });
  const std::vector<uint32_t> Positions = positionsIn(From.Nodes);
  const auto Key = [&](NodeId N) {
    return std::tuple(IsLast.test(N), Growth(N), Positions[N]);
  };
  sort(Result.Nodes, [&](NodeId A, NodeId B) { return Key(A) < Key(B); });
  return Result;
}

/// Adds the retiming of \p From to \p Lead, if that is new and of some use.
bool addSchedule(const LoopGraph &G, const ModuloSchedule &From,
                 std::optional<Leads> Lead,
                 std::vector<ModuloSchedule> &Found) {
  if (!Lead)
    return false;
  const bool KeepsMatrixWork = any_of(From.Nodes, [&](NodeId N) {
    return G.op(N).Is == Kind::Matrix && (*Lead)[N] == 0;
  });
  if (!KeepsMatrixWork || *Lead == From.Lead)
    return true;
  ModuloSchedule New = retimed(G, From, std::move(*Lead));
  if (!G.isLegal(New))
    return false;
  if (!is_contained(Found, New))
    Found.push_back(std::move(New));
  return true;
}

/// The loads that need no product of their own iteration.
BitVector findFreeLoads(const LoopGraph &G) {
  BitVector NeedsProduct(G.size());
  BitVector Loads(G.size());
  for (const NodeId N : seq(G.size())) {
    NeedsProduct[N] = G.op(N).Is == Kind::Matrix ||
                      any_of(G.predecessors(N), [&](const Precedence &P) {
                        return P.Distance == 0 && NeedsProduct[P.From];
                      });
    Loads[N] = !NeedsProduct[N] && isLongLoad(G.Loop.Code[N]);
  }
  return Loads;
}

/// The loads whose results go into addresses or guards.
BitVector findIndexLoads(const LoopGraph &G) {
  BitVector Found(G.size());
  for (const Variable &V : G.Variables)
    if (any_of(V.Readers, std::mem_fn(&Variable::Reader::FeedsLoad)))
      for (const NodeId N : V.Writers)
        Found[N] = isLongLoad(G.Loop.Code[N]);
  return Found;
}

/// Whether \p N has no effect but on variables and local registers.
bool mayPassWholeTrip(const LoopGraph &G, NodeId N) {
  const Instruction &I = G.Loop.Code[N];
  if (N >= G.Shape.FirstBranch)
    return true;
  const bool Computes = I.Op.isValu() || I.Op.Is == Kind::Scalar ||
                        (I.Op.Is == Kind::Free && !I.Operands.empty());
  const auto IsIn = [](const Operand &O, ArrayRef<RegisterRange> Ranges) {
    return any_of(Ranges, [&](const RegisterRange &Range) {
      return Range.overlaps(O.Registers);
    });
  };
  return (Computes || isLongLoad(I)) && !I.Op.has(InAssembly) &&
         all_of(I.Operands, [&](const Operand &O) {
           return !O.writes() || IsIn(O, G.Shape.Local) ||
                  IsIn(O, G.Shape.Variables);
         });
}

} // namespace

std::vector<ModuloSchedule> findPrefetches(const LoopGraph &G,
                                           const ModuloSchedule &Plain) {
  std::vector<ModuloSchedule> Found;
  BitVector Loads = findFreeLoads(G);
  addSchedule(G, Plain, G.settle(Plain.Lead, Loads), Found);
  Loads &= findIndexLoads(G);
  addSchedule(G, Plain, G.settle(Plain.Lead, Loads), Found);
  return Found;
}

std::vector<ModuloSchedule>
findCuts(const LoopGraph &G, const ModuloSchedule &From, unsigned Count) {
  std::vector<size_t> MatrixPositions;
  for (const auto [Position, N] : enumerate(From.Nodes))
    if (G.op(N).Is == Kind::Matrix)
      MatrixPositions.push_back(Position);
  std::vector<ModuloSchedule> Found;
  if (MatrixPositions.empty())
    return Found;
  // How much of the matrix work moves. With none, only the first reads do. The
  // rest are empirical.
  constexpr unsigned Sixteenths[] = {0, 8, 2, 12, 4};
  for (const unsigned Share : ArrayRef(Sixteenths).take_front(Count)) {
    Leads Wanted = From.Lead;
    // Addresses that are ahead already go further only if a load needs them to.
    for (const NodeId N :
         ArrayRef(From.Nodes)
             .take_front(MatrixPositions[MatrixPositions.size() * Share / 16]))
      Wanted[N] += From.Lead[N] == 0 || G.op(N).accessesMemory() ? 1 : 0;
    // A stage more may be needed, only so that the branch can come last.
    for (const int Extra : {From.stages() == 1 ? 1 : 0, 1}) {
      Wanted.back() = From.Lead.back() + Extra;
      if (addSchedule(G, From, G.settle(Wanted), Found))
        break;
    }
  }
  return Found;
}

std::optional<Alternation> findAlternation(const LoopGraph &G) {
  Order Roots = branchesOf(G);
  for (const NodeId N : seq(G.size()))
    if (G.op(N).Is == Kind::Memory && isLongLoad(G.Loop.Code[N]))
      Roots.push_back(N);
  Alternation Found{
      closureOf(G, Roots,
                [](const Precedence &P) { return P.Is != Precedence::Reuse; }),
      {},
      {}};
  if (!all_of(Found.Early.set_bits(),
              [&](NodeId N) { return mayPassWholeTrip(G, N); }))
    return std::nullopt;
  const auto IsEarly = [&](NodeId N) { return Found.Early.test(N); };
  for (const auto &[Index, V] : enumerate(G.Variables)) {
    if (none_of(V.Writers, IsEarly))
      continue;
    if (!all_of(V.Writers, IsEarly) || !all_of(V.Between, IsEarly))
      return std::nullopt;
    if (all_of(V.Readers,
               [&](const Variable::Reader &R) { return IsEarly(R.Node); }))
      continue;
    if (!V.MayBeRelayed && !V.MayAlternate)
      return std::nullopt;
    if (!V.MayBeRelayed)
      Found.Variables.push_back(Index);
    Found.Registers += Pressure::of(V.Range.isVector() ? RegisterFile::AnyVector
                                                       : RegisterFile::Sgpr,
                                    V.Range.Count);
  }
  return Found.Variables.empty() ? std::nullopt
                                 : std::optional(std::move(Found));
}

} // namespace coexec
