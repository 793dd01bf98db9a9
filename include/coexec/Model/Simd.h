//===- Simd.h - When an instruction can issue, and why not sooner ===//
//
// Waves issue in order and share the units of one SIMD. The scheduler asks
// these questions millions of times, so the answers are inline.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_SIMD_H
#define COEXEC_MODEL_SIMD_H

#include "coexec/Model/Steps.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/Compiler.h"

namespace coexec {

using Cycle = int32_t;

enum class Stall : uint8_t {
  None,
  Operand,    ///< A vector result is still in the pipeline.
  MatrixUnit, ///< The previous matrix instruction holds it.
  VectorUnit,
  Window, ///< The running matrix instruction leaves no slot for it.
  MemoryPort,
  LdsQueue,
  MemoryQueue,
  Counter,
  Barrier,
};

struct IssueTime {
  Cycle Time = 0;
  Stall Cause = Stall::None;

  void delayTo(Cycle Later, Stall Why) {
    Cause = Later > Time ? Why : Cause;
    Time = std::max(Time, Later);
  }
};

/// The last \p Size of a sequence.
template <typename T, unsigned Size> class RingBuffer {
public:
  void push(const T &Value) { Values[Count++ % Size] = Value; }
  /// Zero for an entry from before the first.
  const T &ago(unsigned N) const { return Values[(Count - 1 - N) % Size]; }

private:
  static_assert(llvm::has_single_bit(Size), "indices wrap around");
  std::array<T, Size> Values{};
  unsigned Count = 0;
};

struct WaveState {
  Cycle Ready = 0;
  Cycle MemoryReady = 0;
  Cycle PackedReady = 0;
  RingBuffer<Cycle, Step::Reach> Results;
  std::array<RingBuffer<Cycle, WaitCounts::MaxCount + 1>, NumCounters>
      Completions;

  /// When at most \p Allowed operations remain outstanding on \p C.
  Cycle drainedTo(Counter C, unsigned Allowed) const {
    return Completions[indexOf(C)].ago(Allowed);
  }
};

class Simd {
public:
  explicit Simd(const Gpu &G) : G(&G) {}

  const Gpu &gpu() const { return *G; }
  Cycle matrixFree() const { return MatrixFree; }

  /// Leaves barriers to the caller, who knows the other waves.
  LLVM_ATTRIBUTE_ALWAYS_INLINE IssueTime earliest(const WaveState &W,
                                                  const Step &S) const {
    IssueTime At{W.Ready};
    for (unsigned Left = S.Producers; Left != 0; Left &= Left - 1)
      At.delayTo(W.Results.ago(llvm::countr_zero(Left)), Stall::Operand);
    return earliest(W, S.Op, At);
  }

  /// The same, given that the wave and the operands are ready \p At.
  LLVM_ATTRIBUTE_ALWAYS_INLINE IssueTime earliest(const WaveState &W,
                                                  const Operation &Op,
                                                  IssueTime At) const {
    if (Op.Is == Kind::Matrix) {
      awaitMatrixUnit(Op, At);
    } else if (Op.isValu()) {
      awaitVectorSlot(W, Op, At);
    } else if (Op.Is >= Kind::Lds) {
      awaitMemoryPort(W, Op, At);
    } else {
      for (unsigned Left = Op.Waits.counters(); Left != 0; Left &= Left - 1) {
        const auto C = static_cast<Counter>(llvm::countr_zero(Left));
        At.delayTo(W.drainedTo(C, Op.Waits.allowed(C)), Stall::Counter);
      }
    }
    return At;
  }

  /// Returns when the result is ready, or the transfer is complete.
  LLVM_ATTRIBUTE_ALWAYS_INLINE Cycle issue(WaveState &W, const Operation &Op,
                                           Cycle Time) {
    W.Ready = Time + Op.Hold;
    Cycle Done = Time;
    if (Op.Is == Kind::Matrix)
      startMatrix(W, Op, Time);
    else if (Op.isValu())
      Done = startVector(Op, Time);
    else if (Op.accessesMemory())
      Done = startTransfer(W, Op, Time);
    W.Results.push(Done);
    return Done;
  }

private:
  void awaitMatrixUnit(const Operation &Op, IssueTime &At) const {
    At.delayTo(VectorFree, Stall::VectorUnit);
    At.Time += Op.has(Scaled) ? 1 : 0;
    const bool SwitchesRate = G->Matrix[Op.Detail].DoubleRate != DoubleRate;
    At.delayTo(MatrixFree + (SwitchesRate ? 1 : 0), Stall::MatrixUnit);
  }

  void awaitVectorSlot(const WaveState &W, const Operation &Op,
                       IssueTime &At) const {
    At.delayTo(VectorFree, Stall::VectorUnit);
    if (Op.Is == Kind::Trans)
      At.delayTo(TransFree, Stall::VectorUnit);
    else if (Op.Is == Kind::Packed)
      At.delayTo(std::max(W.PackedReady, MatrixFree), Stall::Window);
    const unsigned Offset = At.Time - WindowStart;
    if (Offset < 64)
      At.delayTo(At.Time + llvm::countr_zero(VectorSlots >> Offset),
                 Stall::Window);
  }

  void awaitMemoryPort(const WaveState &W, const Operation &Op,
                       IssueTime &At) const {
    At.delayTo(W.MemoryReady, Stall::Window);
    At.delayTo(MemoryPortFree, Stall::MemoryPort);
    if (Op.Is == Kind::Lds) {
      At.delayTo(LdsQueue.ago(G->LdsQueue - 1), Stall::LdsQueue);
      return;
    }
    int Bytes = BytesInFlight + Op.Bytes;
    for (unsigned N = TransfersInFlight; Bytes > G->MemoryInFlight && N > 0;) {
      const Transfer &Oldest = Transfers.ago(--N);
      At.delayTo(Oldest.Done, Stall::MemoryQueue);
      Bytes -= Oldest.Bytes;
    }
  }

  void startMatrix(WaveState &W, const Operation &Op, Cycle Time) {
    const MatrixTiming &Timing = G->Matrix[Op.Detail];
    WindowStart = Time;
    VectorSlots = Timing.Slots.VectorSlots;
    DoubleRate = Timing.DoubleRate;
    MatrixFree = Time + Op.Busy;
    VectorFree = Time + 1;
    W.MemoryReady = Time + Timing.Slots.MemoryFrom;
    W.PackedReady = Time + Timing.Slots.PackedFrom;
  }

  Cycle startVector(const Operation &Op, Cycle Time) {
    VectorFree = Time + Op.Busy;
    if (Op.Is != Kind::Trans)
      return Time + G->VectorLatency;
    TransFree = VectorFree;
    // Outside a window, plain vector work runs beside a separate trans unit.
    if (!G->isCdna() && Time >= MatrixFree)
      VectorFree = Time + 1;
    return Time + G->TransLatency;
  }

  Cycle startTransfer(WaveState &W, const Operation &Op, Cycle Time) {
    Cycle Done = Time + G->ScalarLoadLatency;
    if (Op.Is == Kind::Lds) {
      const Cycle Start = std::max(Time, LdsQueue.ago(0));
      LdsQueue.push(Start + Op.Busy);
      MemoryPortFree = Time + 1;
      Done = Start + G->LdsLatency;
    } else if (Op.Is == Kind::Memory) {
      Done = startMemory(Op, Time);
      W.Completions[indexOf(Counter::Address)].push(Time + G->AddressLatency);
    }
    if (Op.Counts == Counter::None)
      return Done;
    auto &InOrder = W.Completions[indexOf(Op.Counts)];
    Done = std::max(Done, InOrder.ago(0));
    InOrder.push(Done);
    return Done;
  }

  Cycle startMemory(const Operation &Op, Cycle Time) {
    const Cycle Start = std::max(Time, MemoryPipeFree);
    const Cycle Done =
        Start + (Op.has(Scratch) ? G->ScratchLatency : G->MemoryLatency);
    MemoryPipeFree = Start + Op.Busy;
    MemoryPortFree = Time + 1;
    while (TransfersInFlight > 0 &&
           (TransfersInFlight == MaxTransfers ||
            Transfers.ago(TransfersInFlight - 1).Done <= Time))
      BytesInFlight -= Transfers.ago(--TransfersInFlight).Bytes;
    Transfers.push({Done, Op.Bytes});
    ++TransfersInFlight;
    BytesInFlight += Op.Bytes;
    return Done;
  }

  struct Transfer {
    Cycle Done;
    int Bytes;
  };
  static constexpr unsigned MaxTransfers = 128;

  const Gpu *G;
  Cycle MatrixFree = 0;
  Cycle VectorFree = 0;
  Cycle TransFree = 0;
  Cycle WindowStart = 0;
  uint64_t VectorSlots = ~uint64_t{0};
  bool DoubleRate = false;
  Cycle MemoryPortFree = 0;
  Cycle MemoryPipeFree = 0;
  int BytesInFlight = 0;
  unsigned TransfersInFlight = 0;
  RingBuffer<Cycle, 64> LdsQueue; ///< When each access leaves the LDS pipe.
  RingBuffer<Transfer, MaxTransfers> Transfers;
};

/// A wave that has the SIMD and its barriers to itself.
class SingleWaveSimd {
public:
  explicit SingleWaveSimd(const Gpu &G) : Units(G) {}

  const Simd &simd() const { return Units; }
  const WaveState &wave() const { return W; }
  Cycle barrierOpens() const { return Signalled + Units.gpu().BarrierLatency; }

  /// Returns what Simd::issue does.
  LLVM_ATTRIBUTE_ALWAYS_INLINE Cycle run(const Step &S) {
    Cycle Time = Units.earliest(W, S).Time;
    if (S.Op.isBarrier()) {
      if (S.Op.Is != Kind::BarrierWait)
        Signalled = Time;
      if (S.Op.Is != Kind::Signal)
        Time = std::max(Time, barrierOpens());
    }
    return Units.issue(W, S.Op, Time);
  }

  /// Returns when the wave can issue again.
  Cycle run(llvm::ArrayRef<Step> Steps) {
    for (const Step &S : Steps)
      run(S);
    return W.Ready;
  }

private:
  Simd Units;
  WaveState W;
  Cycle Signalled = 0;
};

} // namespace coexec

#endif // COEXEC_MODEL_SIMD_H
