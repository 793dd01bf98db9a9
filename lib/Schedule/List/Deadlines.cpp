//===- Deadlines.cpp - How late each node can issue -----------------------===//

#include "coexec/Schedule/List/Deadlines.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

Cycle resultLatency(const Gpu &Timing, const Operation &Op) {
  switch (Op.Is) {
  case Kind::Lds:
    return Timing.LdsLatency;
  case Kind::Memory:
    return Op.has(Scratch) ? Timing.Memory.ScratchLatency
                           : Timing.Memory.Latency;
  case Kind::ScalarLoad:
    return Timing.ScalarLoadLatency;
  case Kind::Trans:
    return Timing.TransLatency;
  default:
    return Timing.VectorLatency;
  }
}

/// Cycles until the same unit can take the next node. Memory is also limited by
/// how many bytes can be in flight during one latency.
Cycle issueInterval(const Gpu &Timing, const Operation &Op) {
  if (Op.Is == Kind::Memory)
    return std::max<Cycle>(Op.Busy, Op.Bytes * resultLatency(Timing, Op) /
                                        Timing.MemoryInFlight);
  return std::max(Op.Busy, Op.Hold);
}

Cycle cyclesToSuccessor(const Gpu &Timing, const Operation &Op) {
  return Op.Is == Kind::Barrier || Op.Is == Kind::Signal ? Timing.BarrierLatency
                                                         : Op.Hold;
}

/// Lowers \p Deadlines to what the nodes after each need.
std::vector<Cycle> propagate(std::vector<Cycle> Deadlines,
                             const DependenceGraph &G, const Gpu &Timing,
                             ArrayRef<NodeId> Nodes) {
  std::array<Cycle, NumUnits> UnitNeededAt{};
  // The deadline of the next explicit wait that takes each counter to zero.
  std::array<Cycle, NumCounters> NextFullWait{};
  for (const NodeId N : reverse(Nodes)) {
    const Operation &Op = G.op(N);
    // The nodes that wait for N came earlier in this walk, and have lowered it.
    Cycle Latest = Deadlines[N];
    for (const NodeId S : G.successors(N))
      Latest = std::min(Latest, Deadlines[S] - cyclesToSuccessor(Timing, Op));
    if (Op.Counts != Counter::None)
      Latest = std::min(Latest, NextFullWait[indexOf(Op.Counts)] -
                                    resultLatency(Timing, Op));
    if (const Unit U = Op.unit(); U != Unit::Scalar) {
      Cycle &Needed =
          UnitNeededAt[indexOf(U == Unit::Trans ? Unit::Vector : U)];
      Latest = Needed = std::min(Latest, Needed - issueInterval(Timing, Op));
    }
    Deadlines[N] = Latest;

    for (unsigned C = 0; C < NumCounters; ++C)
      if (const auto Named = static_cast<Counter>(C);
          Op.Waits.waitsOn(Named) && Op.Waits.allowed(Named) == 0)
        NextFullWait[C] = Latest;
    for (const Delay &D : G.delays(N)) {
      if (D.Carried || (D.WaitStates == 0 && !D.awaitsCompletion()))
        continue;
      const Cycle Gap = D.WaitStates != 0 ? D.WaitStates + 1
                                          : resultLatency(Timing, G.op(D.From));
      Deadlines[D.From] = std::min(Deadlines[D.From], Latest - Gap);
    }
  }
  return Deadlines;
}

} // namespace

std::vector<Cycle> findDeadlines(const DependenceGraph &G, const Gpu &Timing,
                                 ArrayRef<NodeId> Nodes) {
  std::vector<Cycle> Within =
      propagate(std::vector<Cycle>(G.size()), G, Timing, Nodes);
  // A load for the next trip is due one latency before its use there.
  const Cycle Trip = -*min_element(Within);
  std::vector<Cycle> Due(G.size());
  bool IsAnyUrgent = false;
  for (const NodeId N : Nodes) {
    for (const Delay &D : G.delays(N)) {
      if (!D.Carried || D.IsEarly || D.Awaits != Counter::Load)
        continue;
      Due[D.From] = std::min(
          Due[D.From], Within[N] + Trip - resultLatency(Timing, G.op(D.From)));
      IsAnyUrgent |= Due[D.From] < Within[D.From];
    }
  }
  return IsAnyUrgent ? propagate(std::move(Due), G, Timing, Nodes) : Within;
}

} // namespace coexec
