//===- Attribution.cpp - Why the matrix unit idles ------------------------===//

#include "coexec/Analyze/Attribution.h"
#include "coexec/Support/Assert.h"

using namespace llvm;

namespace coexec {

Attribution::Attribution(ArrayRef<Step> Steps, unsigned Waves)
    : Steps(Steps), MatrixCycles(matrixCycles(Steps)), Waves(Waves) {}

Blame Attribution::blameIssue(unsigned Index) const {
  const Operation &Op = Steps[Index].Op;
  const auto Because = [&](Cause Why) {
    return Blame{Why, Index, std::nullopt};
  };
  if (Op.has(Padding))
    return Because(Cause::HazardPadding);
  if (Op.has(Scratch))
    return Because(Cause::Spill);
  if (Op.has(Copy))
    return Because(Cause::Copy);
  if (Op.isBarrier())
    return Because(Cause::Barrier);
  if (Op.has(Taken))
    return Because(Cause::Branch);
  switch (Op.Is) {
  case Kind::Matrix:
    return Because(Cause::MatrixIssue);
  case Kind::Vector:
    return Because(Cause::Vector);
  case Kind::Packed:
    return Because(Cause::PackedMath);
  case Kind::Trans:
    return Because(Cause::Transcendental);
  case Kind::Lds:
  case Kind::Memory:
    return Because(Cause::MemoryIssue);
  default:
    return Because(Cause::ScalarIssue);
  }
}

/// Finds the access that finished just as the wait did.
Blame Attribution::blameWait(const IssueEvent &Event) const {
  const WaitCounts &Waits = Steps[Event.Index].Op.Waits;
  for (unsigned C = 0; C < NumCounters; ++C) {
    const auto Named = static_cast<Counter>(C);
    const PendingAccess &Awaited =
        Waves[Event.Wave].Accesses[C].ago(Waits.allowed(Named));
    if (!Waits.waitsOn(Named) || Awaited.Done != Event.Issued.Time)
      continue;
    const Operation &Load = Steps[Awaited.Step].Op;
    const Cause Why = Load.has(Scratch)             ? Cause::Spill
                      : Load.Is == Kind::Lds        ? Cause::LdsWait
                      : Load.Is == Kind::ScalarLoad ? Cause::ScalarWait
                                                    : Cause::MemoryWait;
    return {Why, Event.Index, Awaited.Step};
  }
  // No access ended the wait, so it was for registers to be read or written.
  return {Waits.waitsOn(Counter::Address) ? Cause::MemoryIssue
                                          : Cause::Interlock,
          Event.Index, std::nullopt};
}

Blame Attribution::blameStall(const IssueEvent &Event) const {
  const auto Because = [&](Cause Why) {
    return Blame{Why, Event.Index, std::nullopt};
  };
  switch (Event.Issued.Cause) {
  case Stall::Counter:
    return blameWait(Event);
  case Stall::Barrier:
    return Because(Cause::Barrier);
  case Stall::LdsQueue:
    return Because(Cause::LdsQueue);
  case Stall::MemoryQueue:
    return Because(Cause::MemoryQueue);
  case Stall::Interlock:
    return Because(Cause::Interlock);
  case Stall::Operand:
    return Because(Cause::Dependence);
  case Stall::VectorUnit:
    return blameIssue(LastVectorStep);
  default:
    return blameIssue(Event.Index);
  }
}

void Attribution::chargeGap(WaveRecord &Wave, Cycle End, bool IsMeasured) {
  for (const Interval &I : Wave.SinceLastMatrix)
    if (const Cycle Overlap =
            std::min(I.End, End) - std::max(I.Begin, MatrixFreeAt);
        IsMeasured && Overlap > 0)
      Idle[I.Charge] += Overlap;
  Wave.SinceLastMatrix.clear();
}

std::optional<Blame> Attribution::onIssue(const IssueEvent &Event) {
  COEXEC_ASSERT(Event.Wave < Waves.size() && Event.Index < Steps.size(),
                "the event is from another simulation");
  WaveRecord &W = Waves[Event.Wave];
  const Operation &Op = Steps[Event.Index].Op;
  const Cycle Time = Event.Issued.Time;
  const bool IsMeasured = Event.Iteration >= 0; // Past the warm-up.
  std::optional<Blame> Stalled;
  if (Time > Event.Ready)
    W.SinceLastMatrix.push_back(
        {Event.Ready, Time, Stalled.emplace(blameStall(Event))});
  if (Op.Is == Kind::Matrix) {
    chargeGap(W, Time, IsMeasured);
    MatrixFreeAt = Time + Op.Busy;
    Iterations += IsMeasured ? static_cast<double>(Op.Busy) / MatrixCycles : 0;
  }
  W.SinceLastMatrix.push_back({Time, Time + Op.Hold, blameIssue(Event.Index)});
  if (MatrixCycles == 0) {
    // Without matrix work every cycle is idle. Waves overlap in time, so only
    // the first one's cycles are charged.
    chargeGap(W, W.SinceLastMatrix.back().End, IsMeasured && Event.Wave == 0);
    Iterations += IsMeasured ? 1.0 / static_cast<double>(Steps.size()) : 0;
  }
  if (Op.usesVectorPort())
    LastVectorStep = Event.Index;
  if (Op.Counts != Counter::None)
    W.Accesses[indexOf(Op.Counts)].push({Event.Index, Event.Done});
  return Stalled;
}

std::map<Blame, double> Attribution::idleCycles() const {
  std::map<Blame, double> PerIteration = Idle;
  for (auto &Entry : PerIteration)
    Entry.second /= Iterations;
  return PerIteration;
}

} // namespace coexec
