//===- Kernel.cpp - A pipelined loop as a scheduling problem --------------===//

#include "coexec/Schedule/Pipeline/Kernel.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"
#include <map>

using namespace llvm;

namespace coexec {
namespace {

/// Unties from \p V the readers that a relay may have to serve, and returns how
/// many copies that can take.
int relay(const Variable &V, const Leads &Lead, ArrayRef<uint32_t> Positions,
          Region &Kernel) {
  int Copies = 0;
  for (const Variable::Reader &R : V.Readers) {
    const int Trips = V.distance(R, Lead);
    const bool FollowsWrite = any_of(V.Writers, [&](NodeId Writer) {
      return Positions[Writer] < Positions[R.Node];
    });
    // Otherwise a late mask would hold back the counter, and so the next loads.
    const bool IsWorthFreeing = !V.Range.isVector() && !V.IsLoaded &&
                                !R.FeedsLoad &&
                                Lead[R.Node] < Lead[V.Writers.front()];
    if (Trips == 0 || (Trips == 1 && !FollowsWrite && !IsWorthFreeing))
      continue;
    Copies = std::max(Copies, Trips);
    erase_if(Kernel.Code[Positions[R.Node]].Operands,
             [&](const Operand &O) { return O.Registers.overlaps(V.Range); });
  }
  return Copies;
}

/// What is live between two trips follows from the loop's live-outs, by walking
/// backward through the code that finishes the iterations in flight.
void findLiveRegisters(const ModuloSchedule &Schedule, Region &Kernel) {
  std::map<uint32_t, RegisterFile> Live;
  const auto Add = [&](const RegisterRange &Range) {
    for (const uint32_t R : seq(Range.First, Range.end()))
      Live[R] = Range.File;
  };
  Block &Body = Kernel.Blocks.front();
  for_each(Body.LiveOut, Add);
  for (const int MostLead : seq(Schedule.stages() - 1)) {
    for (const auto &[N, I] : reverse(zip_equal(Schedule.Nodes, Kernel.Code))) {
      if (Schedule.Lead[N] > MostLead)
        continue;
      for (const Operand &O : I.Operands)
        if (O.writes())
          Live.erase(Live.lower_bound(O.Registers.First),
                     Live.lower_bound(O.Registers.end()));
      for (const Operand &O : I.Operands)
        if (!O.writes() && O.Registers.First >= RegisterRange::FirstVirtual)
          Add(O.Registers);
    }
  }
  Body.LiveIn.clear();
  for (const auto &[R, File] : Live)
    Body.LiveIn.push_back({R, 1, File});
  Body.LiveOut = Body.LiveIn;
}

} // namespace

Region kernelOf(const LoopGraph &G, const ModuloSchedule &Schedule,
                const BitVector &Early) {
  const std::vector<uint32_t> Positions = positionsIn(Schedule.Nodes);
  const Leads &Lead = Schedule.Lead;
  Region Kernel = G.Loop;
  for (const auto [I, N] : zip_equal(Kernel.Code, Schedule.Nodes))
    I = G.Loop.Code[N];
  for (const Variable &V : G.Variables)
    if (V.MayBeRelayed)
      Kernel.Budget -= Pressure::of(
          V.Range.File, V.Range.Count * relay(V, Lead, Positions, Kernel));

  if (!Early.empty())
    for (const NodeId N : Schedule.Nodes)
      Kernel.IsEarly.push_back(Early[N]);
  for (const NodeId N : G.Shape.LastFences) {
    if (Schedule.stageOf(N) == 0 && Early.empty())
      continue;
    WaitCounts &Waits = Kernel.Code[Positions[N]].Op.Waits;
    if (std::exchange(Waits, {}).waitsOn(Counter::Lds))
      Waits.require(Counter::Lds, 0);
  }

  Kernel.Constraints.clear();
  for (const NodeId N : seq(G.size())) {
    for (const Precedence &P : G.predecessors(N))
      if (P.Is == Precedence::Effect && Lead[P.From] + P.Distance == Lead[N])
        Kernel.Constraints.push_back({Positions[P.From], Positions[N]});
    if (N + 1 != G.size())
      Kernel.Constraints.push_back({N, std::max(N + 1, G.Shape.FirstBranch)});
  }
  for (Edge &E : Kernel.LdsWaits)
    E = {Positions[E.From], Positions[E.To]};
  findLiveRegisters(Schedule, Kernel);
  return Kernel;
}

} // namespace coexec
