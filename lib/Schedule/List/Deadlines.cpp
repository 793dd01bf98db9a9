//===- Deadlines.cpp - How late each node can issue -----------------------===//

#include "coexec/Schedule/List/Deadlines.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

Cycle resultLatency(const Gpu &T, const Operation &Op) {
  switch (Op.Is) {
  case Kind::Lds:
    return T.LdsLatency;
  case Kind::Memory:
    return Op.has(Scratch) ? T.ScratchLatency : T.MemoryLatency;
  case Kind::ScalarLoad:
    return T.ScalarLoadLatency;
  case Kind::Trans:
    return T.TransLatency;
  default:
    return T.VectorLatency;
  }
}

/// Cycles until the same unit can take the next node.
Cycle interval(const Gpu &T, const Operation &Op) {
  if (Op.Is == Kind::Memory)
    return std::max<Cycle>(Op.Busy,
                           Op.Bytes * resultLatency(T, Op) / T.MemoryInFlight);
  return std::max(Op.Busy, Op.Hold);
}

Cycle holdOf(const Gpu &T, const Operation &Op) {
  return Op.Is == Kind::Barrier || Op.Is == Kind::Signal ? T.BarrierLatency
                                                         : Op.Hold;
}

} // namespace

std::vector<Cycle> findDeadlines(const DependenceGraph &G, const Gpu &Timing,
                                 ArrayRef<NodeId> Nodes) {
  std::vector<Cycle> Deadlines(G.size());
  std::array<Cycle, NumUnits> UnitNeeded{};
  std::array<Cycle, NumCounters> Drained{};
  for (const NodeId N : reverse(Nodes)) {
    const Operation &Op = G.op(N);
    Cycle Latest = Deadlines[N]; // Its consumers' delays are already in.
    for (const NodeId S : G.successors(N))
      Latest = std::min(Latest, Deadlines[S] - holdOf(Timing, Op));
    if (Op.Counts != Counter::None)
      Latest = std::min(Latest, Drained[indexOf(Op.Counts)] -
                                    resultLatency(Timing, Op));
    if (const Unit U = Op.unit(); U != Unit::Scalar) {
      Cycle &Needed = UnitNeeded[indexOf(U == Unit::Trans ? Unit::Vector : U)];
      Latest = Needed = std::min(Latest, Needed - interval(Timing, Op));
    }
    Deadlines[N] = Latest;

    for (unsigned C = 0; C < NumCounters; ++C)
      if (const auto Named = static_cast<Counter>(C);
          Op.Waits.waitsOn(Named) && Op.Waits.allowed(Named) == 0)
        Drained[C] = Latest;
    for (const Delay &D : G.delays(N)) {
      if (D.Carried || D.Awaits == Counter::Address)
        continue;
      const Cycle Gap = D.WaitStates != 0 ? D.WaitStates + 1
                                          : resultLatency(Timing, G.op(D.From));
      Deadlines[D.From] = std::min(Deadlines[D.From], Latest - Gap);
    }
  }
  return Deadlines;
}

} // namespace coexec
