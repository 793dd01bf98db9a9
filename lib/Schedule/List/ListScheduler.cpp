//===- ListScheduler.cpp - Fills each cycle from the ready queues ---------===//

#include "coexec/Schedule/List/ListScheduler.h"
#include "coexec/Schedule/List/Deadlines.h"
#include "coexec/Schedule/List/PressureLimiter.h"
#include "coexec/Schedule/List/ReadyQueue.h"
#include "coexec/Support/Assert.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// \p Timing with the latencies that the policy schedules for.
Gpu scaledTiming(Gpu Timing, const ListPolicy &Policy,
                 const Heuristics &Constants) {
  const auto Scale = [](int &Cycles, int Percent) {
    Cycles = std::max(1, Cycles * Percent / 100);
  };
  Scale(Timing.LdsLatency, Policy.LdsLatencyPercent);
  Scale(Timing.Memory.Latency, Constants.ListLatencyPercent);
  Scale(Timing.Memory.Latency, Policy.MemoryLatencyPercent);
  Timing.Memory.Spread = 0;
  // A shorter latency must not raise the bandwidth, which is bytes over
  // latency.
  Scale(Timing.MemoryInFlight, std::min(100, Policy.MemoryLatencyPercent));
  return Timing;
}

/// A node, and what would happen if it were picked next.
struct SchedCandidate {
  NodeId Node = 0;
  Cycle Deadline = 0;
  Cycle Start = 0;      ///< When it would issue.
  Cycle Overhead = 0;   ///< Waits and padding that must issue first.
  Cycle WaveFree = 0;   ///< When the wave can issue again after it.
  Cycle VectorFree = 0; ///< When the vector unit is free again.
};

/// The state of one call to ListScheduler::schedule().
class SchedulingRun {
public:
  SchedulingRun(const DependenceGraph &G, const Liveness &Live,
                CodePredictor &Predictor, const ListScheduler::Request &Req,
                const Heuristics &Constants, raw_ostream *Trace)
      : Constants(Constants), G(G), Predictor(Predictor), Req(Req),
        Policy(Req.Policy), Trace(Trace),
        Timing(scaledTiming(G.gpu(), Policy, Constants)), Clock(Timing),
        Limiter(Live, Req.Reference, G.region().Budget),
        Deadlines(findDeadlines(G, Timing, Req.Priorities)), ResultAt(G.size()),
        PredecessorsLeft(G.size()) {}

  Order run() {
    const ArrayRef<NodeId> Reference = Req.Reference;
    Predictor.reset();
    if (G.region().IsLoop) {
      // The previous iteration leaves loads in flight and hazards open.
      for (const NodeId N : Reference.drop_front(Req.Range.Begin))
        simulate(N);
      Predictor.startNextIteration();
    }
    Order Result(Reference.begin(), Reference.end());
    for (const NodeId N : Reference.take_front(Req.Range.Begin)) {
      simulate(N);
      Limiter.issue(N);
    }
    fillQueues(Reference.slice(Req.Range.Begin, Req.Range.size()));
    for (unsigned P = Req.Range.Begin; P < Req.Range.End; ++P)
      issue(Result[P] = pick());
    return Result;
  }

private:
  Cycle now() const { return Clock.wave().Ready; }
  ReadyQueue &queueOf(NodeId N) { return Queues[indexOf(G.op(N).unit())]; }

  /// Runs \p N on the clock, with whatever LLVM would insert before it.
  void simulate(NodeId N) {
    const size_t StepsBefore = Predictor.steps().size();
    Predictor.append(N);
    const StepList &Steps = Predictor.steps();
    if (StepsBefore == Steps.size() && G.op(N).Is == Kind::Wait &&
        StepsBefore != 0 && Steps.back().Op.Is == Kind::Wait)
      Clock.run(Steps.back()); // It merged into the wait before it.
    for (const Step &S : ArrayRef(Steps).drop_front(StepsBefore))
      LastResultAt = Clock.run(S);
    ResultAt[N] = LastResultAt;
  }

  /// Counts the predecessors within \p Nodes, and releases the nodes that have
  /// none. Each count starts at one, which marks the node as one of \p Nodes;
  /// all others stay at zero and are never released.
  void fillQueues(ArrayRef<NodeId> Nodes) {
    for (const NodeId N : Nodes)
      PredecessorsLeft[N] = 1;
    for (const NodeId N : Nodes)
      for (const NodeId S : G.successors(N))
        PredecessorsLeft[S] += PredecessorsLeft[S] != 0 ? 1 : 0;
    for (const NodeId N : Nodes)
      if (--PredecessorsLeft[N] == 0)
        release(N);
  }

  /// Puts \p N, whose predecessors have all issued, into its unit's queue.
  void release(NodeId N) {
    ReadyQueue::Entry E{N, Deadlines[N]};
    const Operation &Op = G.op(N);
    if (Op.Is == Kind::Matrix)
      E.Deadline -= Policy.MatrixLead;
    else if (Op.Is == Kind::Memory || Op.Is == Kind::Wait || Op.isBarrier())
      E.Deadline -= Policy.MemoryLead;
    for (const Delay &D : G.delays(N)) {
      if (D.awaitsCompletion() && !D.IsEarly)
        E.OperandsAt = std::max(E.OperandsAt, ResultAt[D.From]);
      if (D.WaitStates != 0)
        E.HazardsClearAt = std::max(E.HazardsClearAt, Predictor.clearsAt(D));
    }
    if (Op.Is == Kind::BarrierWait)
      E.OperandsAt = Clock.barrierOpens();
    else if (Op.Is == Kind::Wait)
      E.OperandsAt = Clock.simd().earliest(Clock.wave(), Op, {}).Time;
    queueOf(N).add(E);
  }

  void issue(NodeId N) {
    queueOf(N).remove(N);
    Limiter.issue(N);
    simulate(N);
    for (const NodeId S : G.successors(N)) {
      if (PredecessorsLeft[S] == 0)
        continue;
      if (--PredecessorsLeft[S] == 0)
        release(S);
    }
  }

  SchedCandidate candidateFor(const ReadyQueue::Entry &E) const {
    const CodePredictor::Prerequisites Needed = Predictor.prerequisites(E.Node);
    const Operation &Op = G.op(E.Node);
    SchedCandidate Cand{E.Node, E.Deadline};
    if (E.OperandsAt < now() && Predictor.wouldPair(E.Node, Needed)) {
      // It shares the cycle of the previous instruction.
      Cand.Start = now() - 1;
      Cand.WaveFree = Cand.VectorFree = now();
      return Cand;
    }
    const bool Waits = Needed.Waits.counters() != 0;
    Cand.Overhead = static_cast<Cycle>(Needed.Padding) + (Waits ? 1 : 0);
    IssueTime Ready{
        std::max(now() + Cand.Overhead, E.OperandsAt + (Waits ? 1 : 0))};
    for (const Counter C : {Counter::VectorResults, Counter::VectorSources})
      if (Needed.Waits.waitsOn(C))
        Ready.delayTo(Clock.wave().drainedTo(C, Needed.Waits.allowed(C)) + 1,
                      Stall::Counter);
    const bool Splits = Predictor.wouldSplit(E.Node, Needed);
    const Operation Halves = simpleOperation(Kind::Vector, 2);
    const Operation &Issued = Splits ? Halves : Op;
    Cand.Start = Clock.simd().earliest(Clock.wave(), Issued, Ready).Time;
    Cand.WaveFree = Cand.Start + Issued.Hold +
                    (Op.Is == Kind::Barrier ? Timing.BarrierLatency : 0);
    Cand.VectorFree = Op.isValu() ? Cand.Start + Issued.Busy : 0;
    return Cand;
  }

  /// Applies the register budget and the lookahead. Neither holds back the
  /// reference order's next node, so the schedule can always go on.
  bool mayIssue(const ReadyQueue::Entry &E) {
    if (E.Deadline > EarliestDeadline + Policy.Lookahead &&
        Limiter.raisesPressure(E.Node))
      return E.Node == Limiter.next();
    return Limiter.fits(E.Node);
  }

  /// Takes the most urgent nodes of \p Queue, stopping at one that would not
  /// stall.
  void collectCandidates(const ReadyQueue &Queue, Unit U) {
    unsigned Wanted = 1;
    if (U == Unit::Vector)
      Wanted = Predictor.hasOpenPair() ? Constants.PairingCandidates
                                       : Constants.VectorCandidates;
    for (const ReadyQueue::Entry &E :
         Queue.available().take_front(Constants.MaxTries)) {
      if (!mayIssue(E))
        continue;
      Candidates.push_back(candidateFor(E));
      const Cycle Soonest = now() - (Predictor.hasOpenPair() ? 1 : 0);
      if (--Wanted == 0 || Candidates.back().Start <= Soonest)
        break;
    }
    Wanted = Constants.PendingCandidates;
    for (const ReadyQueue::Entry &E :
         Queue.pending().take_front(Constants.MaxTries)) {
      if (!mayIssue(E))
        continue;
      Candidates.push_back(candidateFor(E));
      if (--Wanted == 0)
        break;
    }
  }

  /// Cycles by which issuing \p Filler first would delay \p Matrix.
  Cycle delayCaused(const SchedCandidate &Filler,
                    const SchedCandidate &Matrix) const {
    const Cycle ScaleLoad = G.op(Matrix.Node).has(Scaled) ? 1 : 0;
    return std::max(
        0, std::max(Filler.WaveFree + Matrix.Overhead, Filler.VectorFree) +
               ScaleLoad - Matrix.Start);
  }

  NodeId pick() {
    EarliestDeadline = std::numeric_limits<Cycle>::max();
    for (ReadyQueue &Queue : Queues) {
      Queue.advance(now(), Predictor.waitStates());
      for (const auto List : {Queue.available(), Queue.pending()})
        if (!List.empty())
          EarliestDeadline = std::min(EarliestDeadline, List.front().Deadline);
    }
    // Matrix candidates come first, since the others are weighed against them.
    Candidates.clear();
    collectCandidates(Queues[indexOf(Unit::Matrix)], Unit::Matrix);
    const size_t NumMatrix = Candidates.size();
    for (unsigned U = indexOf(Unit::Matrix) + 1; U < NumUnits; ++U)
      if (!Queues[U].empty())
        collectCandidates(Queues[U], static_cast<Unit>(U));

    const SchedCandidate *Best = nullptr;
    const SchedCandidate *Matrix = nullptr;
    int BestCost = std::numeric_limits<int>::max();
    for (const auto &[Index, Cand] : enumerate(Candidates)) {
      Cycle StallCycles = Cand.Start - now();
      if (Index >= NumMatrix && Matrix && Cand.Deadline > Matrix->Deadline &&
          delayCaused(Cand, *Matrix) > 0)
        StallCycles = std::max(StallCycles, Matrix->Start - now()) + 1;
      const int Cost = StallCycles * Policy.StallWeight + Cand.Deadline;
      if (Cost >= BestCost)
        continue;
      Best = &Cand;
      BestCost = Cost;
      if (Index < NumMatrix)
        Matrix = &Cand;
    }
    const NodeId Picked = Best ? Best->Node : Limiter.next();
    if (Trace)
      tracePick(Picked, Best);
    return Picked;
  }

  void tracePick(NodeId Picked, const SchedCandidate *Winner) const {
    *Trace << formatv("  cycle {0,5}:", now());
    for (const auto &[U, Queue] : enumerate(Queues))
      *Trace << formatv(" {0} {1}+{2}", nameOf(static_cast<Unit>(U)),
                        Queue.available().size(), Queue.pending().size());
    *Trace << formatv(" -> pick {0} #{1}", nameOf(G.op(Picked).unit()), Picked);
    if (!Winner)
      *Trace << ", the only one that fits the registers";
    else if (Winner->Start > now())
      *Trace << formatv(", after {0} cycles", Winner->Start - now());
    *Trace << '\n';
  }

  const Heuristics &Constants;
  const DependenceGraph &G;
  CodePredictor &Predictor;
  const ListScheduler::Request &Req;
  const ListPolicy &Policy;
  raw_ostream *Trace;
  Gpu Timing;
  SingleWaveSimd Clock;
  PressureLimiter Limiter;
  std::vector<Cycle> Deadlines;
  std::vector<Cycle> ResultAt; ///< When each issued node's result is ready.
  std::vector<uint32_t> PredecessorsLeft;
  std::array<ReadyQueue, NumUnits> Queues;
  SmallVector<SchedCandidate, 24> Candidates;
  Cycle EarliestDeadline = 0;
  Cycle LastResultAt = 0;
};

} // namespace

Order ListScheduler::schedule(const Request &Req, raw_ostream *Trace) {
  // Rough costs for each node, relative to simulating one instruction.
  constexpr uint64_t StepsToReplay = 5;
  constexpr uint64_t StepsToPick = 16;
  Steps += StepsToReplay * G.size() + StepsToPick * Req.Range.size();
  COEXEC_ASSERT(Req.Reference.size() == G.size() &&
                    Req.Priorities.size() == G.size(),
                "both orders must cover the region");
  COEXEC_ASSERT(Req.Range.Begin <= Req.Range.End && Req.Range.End <= G.size(),
                "the range must lie within the order");
  return SchedulingRun(G, Live, Predictor, Req, Constants, Trace).run();
}

} // namespace coexec
