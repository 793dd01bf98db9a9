//===- ListScheduler.cpp - Fills each cycle from the ready queues ---------===//

#include "coexec/Schedule/List/ListScheduler.h"
#include "coexec/Schedule/List/Deadlines.h"
#include "coexec/Schedule/List/PressureLimiter.h"
#include "coexec/Schedule/List/ReadyQueue.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// How far into a queue to look for a node that fits the registers.
constexpr size_t MaxTries = 12;

Gpu plannedTiming(Gpu Timing, const ListPolicy &Rules) {
  const auto Scale = [](int &Cycles, int Percent) {
    Cycles = std::max(1, Cycles * Percent / 100);
  };
  Scale(Timing.LdsLatency, Rules.LdsLatency);
  Scale(Timing.MemoryLatency, Rules.MemoryLatency);
  Scale(Timing.MemoryInFlight, std::min(100, Rules.MemoryLatency));
  return Timing;
}

struct Bid {
  NodeId Node = 0;
  Cycle Deadline = 0;
  Cycle Start = 0;
  Cycle Overhead = 0; ///< Waits and padding that must issue first.
  Cycle WaveFree = 0; ///< When the wave can issue again after it.
  Cycle VectorFree = 0;
};

class Pass {
public:
  Pass(const DependenceGraph &G, const Liveness &Live, CodePredictor &Code,
       const ListScheduler::Request &Asked, raw_ostream *Trace)
      : G(G), Code(Code), Asked(Asked), Rules(Asked.Rules), Trace(Trace),
        Timing(plannedTiming(G.gpu(), Rules)), Clock(Timing),
        Plan(Live, Asked.Reference, G.region().Budget),
        Deadlines(findDeadlines(G, Timing, Asked.Preference)), Done(G.size()),
        Unmet(G.size()) {}

  Order run() {
    const ArrayRef<NodeId> Reference = Asked.Reference;
    Code.reset();
    if (G.region().IsLoop) {
      // The previous iteration leaves loads in flight and hazards open.
      for (const NodeId N : Reference.drop_front(Asked.Free.Begin))
        play(N);
      Code.wrapAround();
    }
    Order Result(Reference.begin(), Reference.end());
    for (const NodeId N : Reference.take_front(Asked.Free.Begin)) {
      play(N);
      Plan.issue(N);
    }
    fillQueues(Reference.slice(Asked.Free.Begin, Asked.Free.size()));
    for (unsigned P = Asked.Free.Begin; P < Asked.Free.End; ++P)
      issue(Result[P] = pick());
    return Result;
  }

private:
  Cycle now() const { return Clock.wave().Ready; }
  ReadyQueue &queueOf(NodeId N) { return Queues[indexOf(G.op(N).unit())]; }

  void play(NodeId N) {
    const size_t Played = Code.program().size();
    Code.append(N);
    const StepList &Steps = Code.program();
    if (Played == Steps.size() && G.op(N).Is == Kind::Wait && Played != 0 &&
        Steps.back().Op.Is == Kind::Wait)
      Clock.run(Steps.back()); // It merged into the wait before it.
    for (const Step &S : ArrayRef(Steps).drop_front(Played))
      LastDone = Clock.run(S);
    Done[N] = LastDone;
  }

  /// Nodes outside the span keep a count of zero and are never released.
  void fillQueues(ArrayRef<NodeId> Free) {
    for (const NodeId N : Free)
      Unmet[N] = 1;
    for (const NodeId N : Free)
      for (const NodeId S : G.successors(N))
        Unmet[S] += Unmet[S] != 0 ? 1 : 0;
    for (const NodeId N : Free)
      if (--Unmet[N] == 0)
        release(N);
  }

  void release(NodeId N) {
    ReadyQueue::Entry E{N, Deadlines[N]};
    const Operation &Op = G.op(N);
    if (Op.Is == Kind::Matrix)
      E.Deadline -= Rules.MatrixLead;
    else if (Op.Is == Kind::Memory || Op.Is == Kind::Wait || Op.isBarrier())
      E.Deadline -= Rules.MemoryLead;
    for (const Delay &D : G.delays(N)) {
      if (D.Pipelined ||
          (D.Awaits != Counter::None && D.Awaits != Counter::Address))
        E.OperandsAt = std::max(E.OperandsAt, Done[D.From]);
      if (D.WaitStates != 0)
        E.HazardsClearAt = std::max(E.HazardsClearAt, Code.clearsAt(D));
    }
    if (Op.Is == Kind::BarrierWait)
      E.OperandsAt = Clock.barrierOpens();
    else if (Op.Is == Kind::Wait)
      E.OperandsAt = Clock.simd().earliest(Clock.wave(), Op, {}).Time;
    queueOf(N).add(E);
  }

  void issue(NodeId N) {
    queueOf(N).remove(N);
    Plan.issue(N);
    play(N);
    for (const NodeId S : G.successors(N)) {
      if (Unmet[S] == 0)
        continue;
      if (--Unmet[S] == 0)
        release(S);
    }
  }

  Bid bidOf(const ReadyQueue::Entry &E) const {
    const CodePredictor::Needs Ahead = Code.needs(E.Node);
    const Operation &Op = G.op(E.Node);
    Bid B{E.Node, E.Deadline};
    if (E.OperandsAt < now() && Code.pairs(E.Node, Ahead)) {
      B.Start = now() - 1;
      B.WaveFree = B.VectorFree = now();
      return B;
    }
    const bool Waits = Ahead.Waits.counters() != 0;
    B.Overhead = static_cast<Cycle>(Ahead.Padding) + (Waits ? 1 : 0);
    const IssueTime Ready{
        std::max(now() + B.Overhead, E.OperandsAt + (Waits ? 1 : 0))};
    const bool Splits = Code.splits(E.Node, Ahead);
    const Operation Halves = simpleOperation(Kind::Vector, 2);
    const Operation &Issued = Splits ? Halves : Op;
    B.Start = Clock.simd().earliest(Clock.wave(), Issued, Ready).Time;
    B.WaveFree = B.Start + Issued.Hold +
                 (Op.Is == Kind::Barrier ? Timing.BarrierLatency : 0);
    B.VectorFree = Op.isValu() ? B.Start + Issued.Busy : 0;
    return B;
  }

  bool mayIssue(const ReadyQueue::Entry &E) {
    if (E.Deadline > MostUrgent + Rules.Lookahead && Plan.grows(E.Node))
      return E.Node == Plan.next();
    return Plan.fits(E.Node);
  }

  /// Available nodes differ in start only by their kind, so a few suffice.
  void collectBids(const ReadyQueue &Queue, Unit U) {
    unsigned Wanted = U != Unit::Vector ? 1 : Code.hasOpenPair() ? 6 : 3;
    for (const ReadyQueue::Entry &E : Queue.available().take_front(MaxTries)) {
      if (!mayIssue(E))
        continue;
      Bids.push_back(bidOf(E));
      const Cycle Soonest = now() - (Code.hasOpenPair() ? 1 : 0);
      if (--Wanted == 0 || Bids.back().Start <= Soonest)
        break;
    }
    Wanted = 2;
    for (const ReadyQueue::Entry &E : Queue.pending().take_front(MaxTries)) {
      if (!mayIssue(E))
        continue;
      Bids.push_back(bidOf(E));
      if (--Wanted == 0)
        break;
    }
  }

  /// Cycles by which \p Filler would hold up \p Matrix.
  Cycle overrun(const Bid &Filler, const Bid &Matrix) const {
    const Cycle ScaleLoad = G.op(Matrix.Node).has(Scaled) ? 1 : 0;
    return std::max(
        0, std::max(Filler.WaveFree + Matrix.Overhead, Filler.VectorFree) +
               ScaleLoad - Matrix.Start);
  }

  NodeId pick() {
    MostUrgent = std::numeric_limits<Cycle>::max();
    for (ReadyQueue &Queue : Queues) {
      Queue.advance(now(), Code.waitStates());
      for (const auto List : {Queue.available(), Queue.pending()})
        if (!List.empty())
          MostUrgent = std::min(MostUrgent, List.front().Deadline);
    }
    Bids.clear();
    collectBids(Queues[indexOf(Unit::Matrix)], Unit::Matrix);
    const size_t MatrixBids = Bids.size();
    for (unsigned U = indexOf(Unit::Matrix) + 1; U < NumUnits; ++U)
      if (!Queues[U].empty())
        collectBids(Queues[U], static_cast<Unit>(U));

    const Bid *Best = nullptr;
    const Bid *Matrix = nullptr;
    int BestCost = std::numeric_limits<int>::max();
    for (const auto &[Index, B] : enumerate(Bids)) {
      Cycle Lost = B.Start - now();
      if (Index >= MatrixBids && Matrix && B.Deadline > Matrix->Deadline &&
          overrun(B, *Matrix) > 0)
        Lost = std::max(Lost, Matrix->Start - now()) + 1;
      const int Cost = Lost * Rules.Patience + B.Deadline;
      if (Cost >= BestCost)
        continue;
      Best = &B;
      BestCost = Cost;
      if (Index < MatrixBids)
        Matrix = &B;
    }
    const NodeId Picked = Best ? Best->Node : Plan.next();
    if (Trace)
      tracePick(Picked, Best);
    return Picked;
  }

  void tracePick(NodeId Picked, const Bid *Won) const {
    *Trace << formatv("  cycle {0,5}:", now());
    for (const auto &[U, Queue] : enumerate(Queues))
      *Trace << formatv(" {0} {1}+{2}", nameOf(static_cast<Unit>(U)),
                        Queue.available().size(), Queue.pending().size());
    *Trace << formatv(" -> pick {0} #{1}", nameOf(G.op(Picked).unit()), Picked);
    if (!Won)
      *Trace << ", the only one that fits the registers";
    else if (Won->Start > now())
      *Trace << formatv(", after {0} cycles", Won->Start - now());
    *Trace << '\n';
  }

  const DependenceGraph &G;
  CodePredictor &Code;
  const ListScheduler::Request &Asked;
  const ListPolicy &Rules;
  raw_ostream *Trace;
  Gpu Timing;
  SingleWaveSimd Clock;
  PressureLimiter Plan;
  std::vector<Cycle> Deadlines;
  std::vector<Cycle> Done;
  std::vector<uint32_t> Unmet; ///< Predecessors that have yet to issue.
  std::array<ReadyQueue, NumUnits> Queues;
  SmallVector<Bid, 24> Bids;
  Cycle MostUrgent = 0;
  Cycle LastDone = 0;
};

} // namespace

Order ListScheduler::schedule(const Request &Asked, raw_ostream *Trace) {
  constexpr uint64_t StepsToReplay = 5;
  constexpr uint64_t StepsToPick = 16;
  Steps += StepsToReplay * G.size() + StepsToPick * Asked.Free.size();
  return Pass(G, Live, Code, Asked, Trace).run();
}

} // namespace coexec
