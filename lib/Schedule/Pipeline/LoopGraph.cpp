//===- LoopGraph.cpp - Dependences with distances -------------------------===//

#include "coexec/Schedule/Pipeline/LoopGraph.h"
#include "coexec/Model/Dependences.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"
#include "coexec/Support/Assert.h"
#include "llvm/ADT/DenseMap.h"

using namespace llvm;

namespace coexec {
namespace {

/// Takes out of a copy of the code each operand that needs edges of another
/// kind than findDependences() would give it.
class EdgeFinder {
public:
  explicit EdgeFinder(const Region &Loop) : Code(Loop.Code) {}

  /// A local register's writer and its readers stay in one stage. It is dead
  /// between stages, so its reuse does not matter.
  void addLocals(ArrayRef<RegisterRange> Local) {
    const auto IsLocal = [&](const Operand &O) {
      return any_of(Local, [&](const RegisterRange &Range) {
        return Range.overlaps(O.Registers);
      });
    };
    DenseMap<uint32_t, NodeId> Writers;
    for (const auto &[N, I] : enumerate(Code)) {
      for (const bool Writes : {false, true}) {
        for (const Operand &O : make_filter_range(I.Operands, IsLocal)) {
          for (const uint32_t R : seq(O.Registers.First, O.Registers.end())) {
            if (O.writes() && Writes) {
              Writers[R] = N;
            } else if (!O.writes() && !Writes && Writers.contains(R)) {
              add(Writers[R], N, false, Precedence::Status);
              add(N, Writers[R], false, Precedence::SameStage);
            }
          }
        }
      }
      erase_if(I.Operands, IsLocal);
    }
  }

  /// Its readers hold no later write back, since copies can keep their value.
  void addRelayed(const Variable &V) {
    for (const auto [A, B] : zip(V.Writers, drop_begin(V.Writers))) {
      add(A, B, false, Precedence::SameStage);
      add(B, A, false, Precedence::SameStage);
    }
    const auto IsOwn = [&](const Operand &O) {
      return O.Registers.overlaps(V.Range);
    };
    for (const Variable::Reader &R : V.Readers) {
      for (const Operand &Read :
           make_filter_range(Code[R.Node].Operands, IsOwn))
        for (const NodeId Writer : V.Writers)
          if (writes(Writer, Read.Registers))
            add(Writer, R.Node, R.IsCarried, Precedence::Result);
      erase_if(Code[R.Node].Operands, IsOwn);
    }
  }

  void addRegisters() {
    for (const Dependence &D : findDependences(Code, /*IsLoop=*/true))
      add(D.From, D.To, D.Carried,
          D.ReadsResult        ? Precedence::Result
          : D.OverwritesResult ? Precedence::Overwrite
                               : Precedence::Reuse);
  }

  /// No wave should branch between the halves of a barrier.
  void addBarriers() {
    std::optional<NodeId> Signal;
    for (const auto &[N, I] : enumerate(Code)) {
      if (I.Op.Is == Kind::Signal)
        Signal = N;
      else if (I.Op.Is == Kind::BarrierWait && Signal)
        add(N, *Signal, false, Precedence::SameStage);
    }
  }

  void add(NodeId From, NodeId To, bool IsCarried, Precedence::Reason Is) {
    Found.emplace_back(To, Precedence{From, IsCarried, Is});
  }

  Adjacency<Precedence>::Entries Found;

private:
  bool writes(NodeId N, const RegisterRange &Range) const {
    return any_of(Code[N].Operands, [&](const Operand &O) {
      return O.writes() && O.Registers.overlaps(Range);
    });
  }

  std::vector<Instruction> Code;
};

/// Whether \p A and \p B write one register, as the loads of its halves do.
bool shareResult(const Instruction &A, const Instruction &B) {
  return any_of(A.Operands, [&](const Operand &X) {
    return X.writes() && X.Registers.isVector() &&
           any_of(B.Operands, [&](const Operand &Y) {
             return Y.writes() && X.Registers.overlaps(Y.Registers);
           });
  });
}

} // namespace

LoopGraph::LoopGraph(const Region &Loop, const LoopShape &Shape)
    : Loop(Loop), Shape(Shape), Variables(findVariables(Loop, Shape)) {
  COEXEC_ASSERT(Loop.IsLoop && Loop.Blocks.size() == 1,
                "only a loop of one block can be pipelined");
  EdgeFinder Edges(Loop);
  Edges.addLocals(Shape.Local);
  for (const Variable &V : Variables)
    if (V.MayBeRelayed)
      Edges.addRelayed(V);
  Edges.addRegisters();
  Edges.addBarriers();
  for (const Edge &E : Loop.Constraints)
    if (E.To < Shape.FirstBranch)
      Edges.add(E.From, E.To, false, Precedence::Effect);
  for (const Edge &E : Shape.Carried)
    Edges.add(E.From, E.To, true, Precedence::Effect);
  Predecessors = {size(), Edges.Found};
}

std::optional<Leads> LoopGraph::settle(Leads Wanted,
                                       const BitVector &Prefetched) const {
  const auto Slack = [&](const Precedence &P, NodeId To) {
    const bool IsAwaited =
        P.Is == Precedence::Result && !Prefetched.empty() &&
        Prefetched[P.From] &&
        !(op(To).accessesMemory() && op(To).Is == op(P.From).Is &&
          shareResult(Loop.Code[P.From], Loop.Code[To]));
    return P.Distance - (IsAwaited ? 1 : 0);
  };
  auto Worklist = to_vector<0>(seq(size()));
  const auto Raise = [&](NodeId N, int Lead) {
    if (Wanted[N] >= Lead)
      return;
    Wanted[N] = Lead;
    Worklist.push_back(N);
  };
  while (!Worklist.empty()) {
    const NodeId N = Worklist.pop_back_val();
    if (Wanted[N] >= Shape.MaxStages)
      return std::nullopt;
    for (const Precedence &P : predecessors(N))
      Raise(P.From, Wanted[N] - Slack(P, N));
    for (const NodeId Branch : seq(Shape.FirstBranch, size()))
      Raise(Branch, Wanted[N]);
  }
  return Wanted;
}

bool LoopGraph::isLegal(const ModuloSchedule &Schedule) const {
  const std::vector<uint32_t> Positions = positionsIn(Schedule.Nodes);
  return all_of(Schedule.Nodes, [&](NodeId N) {
    return all_of(predecessors(N), [&](const Precedence &P) {
      const int Trips = Schedule.Lead[P.From] + P.Distance - Schedule.Lead[N];
      return Trips > 0 || (Trips == 0 && (P.Is == Precedence::SameStage ||
                                          Positions[P.From] < Positions[N]));
    });
  });
}

} // namespace coexec
