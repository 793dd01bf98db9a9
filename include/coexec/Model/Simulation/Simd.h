//===- Simd.h - When an instruction can issue -------------------*- C++ -*-===//
//
// Waves issue in order and share the units of one SIMD. Rather than tick
// through every cycle, the model keeps the time at which each resource is next
// free. earliest() takes the latest of the times that an instruction depends
// on, and issue() moves them forward. For one wave on gfx950:
//
//   cycle  instruction           waited for              then sets
//       0  ds_read_b128                                  data arrives at 13
//      13  s_waitcnt lgkmcnt(0)  the data (Counter)
//      14  v_mfma_f32_16x16x32                           MatrixFree to 18
//      16  v_add_f32             a vector slot (Window)  results drain at 19
//      19  ds_read_b128          the add (Interlock)
//      21  v_pk_mul_f32          PackedReady (Window)
//
// The search calls these functions millions of times, so they are inline.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_SIMULATION_SIMD_H
#define COEXEC_MODEL_SIMULATION_SIMD_H

#include "coexec/Model/Simulation/Steps.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/Compiler.h"
#include <utility>

namespace coexec {

using Cycle = int32_t;

/// Why an instruction could not issue as soon as its wave was ready.
enum class Stall : uint8_t {
  None,
  Operand,    ///< A vector result is still in the pipeline.
  MatrixUnit, ///< The previous matrix instruction holds it.
  VectorUnit,
  Window,      ///< The running matrix instruction leaves no slot for it.
  MemoryPort,  ///< Another LDS or memory instruction issued in that cycle.
  LdsQueue,    ///< The LDS queue is full.
  MemoryQueue, ///< It is full, or too many bytes are in flight.
  Counter,     ///< It is a wait, and too many operations are outstanding.
  Barrier,
  /// The hardware holds it until an earlier kind of instruction has drained.
  Interlock,
  ScalarUnit, ///< Another wave's scalar instruction issued in that cycle.
};

/// A cycle, and the last thing that had to be waited for to reach it.
struct IssueTime {
  Cycle Time = 0;
  Stall Cause = Stall::None;

  void delayTo(Cycle Later, Stall Why) {
    Cause = Later > Time ? Why : Cause;
    Time = std::max(Time, Later);
  }
};

/// Keeps the last \p Size values pushed.
template <typename T, unsigned Size> class RingBuffer {
public:
  void push(const T &Value) { Values[Count++ % Size] = Value; }
  /// The value pushed \p N before the latest, or zero if there was none.
  const T &ago(unsigned N) const { return Values[(Count - 1 - N) % Size]; }

private:
  static_assert(llvm::has_single_bit(Size), "indices wrap around");
  std::array<T, Size> Values{};
  unsigned Count = 0;
};

/// The timing state that is private to one wave.
struct WaveState {
  Cycle Ready = 0; ///< When it can issue its next instruction.
  /// When its own last matrix instruction lets it issue these two kinds.
  Cycle MemoryReady = 0;
  Cycle PackedReady = 0;
  /// When it can pass a wait for memory that is already met.
  Cycle Settled = 0;
  /// When its vector instructions have read and written all their SGPRs.
  Cycle SgprsDrained = 0;
  /// When its scalar instructions have written their results.
  Cycle ScalarDrained = 0;
  unsigned BranchesTaken = 0;
  /// Its stalls at waits and accesses since it last signalled a barrier.
  Cycle Waited = 0;
  /// When the result of each recent step is ready.
  RingBuffer<Cycle, Step::MaxDistance> Results;
  /// For each counter, when each recent operation completes.
  std::array<RingBuffer<Cycle, WaitCounts::MaxCount + 1>, NumCounters>
      Completions;

  /// When at most \p Allowed operations remain outstanding on \p C.
  Cycle drainedTo(Counter C, unsigned Allowed) const {
    return Completions[indexOf(C)].ago(Allowed);
  }
  /// The operations of one counter complete in the order of their issue, so
  /// this returns \p Done or later.
  Cycle count(Counter C, Cycle Done) {
    Done = std::max(Done, drainedTo(C, 0));
    Completions[indexOf(C)].push(Done);
    return Done;
  }
};

/// The iterations after which the pattern of memory latencies repeats.
constexpr unsigned LatencyPeriod = 5;

/// Cycles from the start of one global access to that of the next. Spills stay
/// in the caches, so the bandwidth behind those does not limit them.
inline Cycle memoryPipeCycles(const Gpu &G, const Operation &Op) {
  if (Op.has(Scratch))
    return Op.Busy;
  // The quotient is never negative, and std::lround would be a call in the
  // simulator's innermost loop.
  // NOLINTNEXTLINE(bugprone-incorrect-roundings)
  const auto Transfer = static_cast<Cycle>(Op.Bytes / G.Memory.Bandwidth + 0.5);
  return std::max<Cycle>(Op.Busy, Transfer);
}

/// The units, ports and queues that the waves of one SIMD share.
class Simd {
public:
  explicit Simd(const Gpu &G) : G(&G) {}

  const Gpu &gpu() const { return *G; }

  /// When \p Wave can issue \p S. Barriers are left to the caller, which knows
  /// the other waves.
  LLVM_ATTRIBUTE_ALWAYS_INLINE IssueTime earliest(const WaveState &Wave,
                                                  const Step &S) const {
    IssueTime At{Wave.Ready};
    for (unsigned Left = S.Producers; Left != 0; Left &= Left - 1)
      At.delayTo(Wave.Results.ago(llvm::countr_zero(Left)), Stall::Operand);
    return earliest(Wave, S.Op, At);
  }

  /// The same, given that the wave and the operands are ready \p At.
  LLVM_ATTRIBUTE_ALWAYS_INLINE IssueTime earliest(const WaveState &Wave,
                                                  const Operation &Op,
                                                  IssueTime At) const {
    if (Op.Is == Kind::Matrix) {
      awaitMatrixUnit(Op, At);
    } else if (Op.isValu()) {
      awaitVectorSlot(Wave, Op, At);
    } else if (Op.Is >= Kind::Lds) {
      awaitMemoryPort(Wave, Op, At);
    } else if (Op.Is == Kind::Scalar) {
      awaitScalarUnit(Wave, Op, At);
    } else if (Op.Is == Kind::Wait) {
      awaitCounters(Wave, Op, At);
    }
    return At;
  }

  /// Issues \p Op at \p Time, which must not be before earliest(). Returns when
  /// its result is ready or its transfer is complete.
  LLVM_ATTRIBUTE_ALWAYS_INLINE Cycle issue(WaveState &Wave, const Operation &Op,
                                           Cycle Time) {
    if (Op.Is == Kind::Wait || Op.isVectorAccess())
      Wave.Waited += Time - Wave.Ready;
    Wave.Ready = Time + Op.Hold;
    if (Op.Is != Kind::Wait && Op.Hold != 0)
      Wave.Settled = Wave.Ready + G->WaitCycles - 1;
    Cycle Done = Time;
    if (Op.Is == Kind::Matrix)
      Done = startMatrix(Wave, Op, Time);
    else if (Op.isValu())
      Done = startVector(Wave, Op, Time);
    else if (Op.accessesMemory())
      Done = startTransfer(Wave, Op, Time);
    else if (Op.Is == Kind::Scalar)
      Done = startScalar(Wave, Op, Time);
    Wave.Results.push(Done);
    return Done;
  }

  /// \p Wave signals a barrier at \p Time. Returns when its peers on the other
  /// SIMDs have too. They share the LDS and memory pipes, which serve one after
  /// another, so they drift apart only while they wait for those.
  Cycle signal(WaveState &Wave, Cycle Time) const {
    return Time + std::min(std::exchange(Wave.Waited, 0) / 2, G->BarrierSkew);
  }

private:
  void awaitMatrixUnit(const Operation &Op, IssueTime &At) const {
    if (Op.has(Expert)) {
      // It needs only a place in the queue, behind others of its own length.
      At.Time += Op.has(Scaled) ? 1 : 0;
      At.delayTo(MatrixFree - G->MatrixQueue * Op.Busy, Stall::MatrixUnit);
      return;
    }
    At.delayTo(std::max(VectorFree, TransFree), Stall::VectorUnit);
    // Loading the scales takes an issue cycle of its own.
    At.Time += Op.has(Scaled) ? 1 : 0;
    const bool SwitchesRate = G->Matrix[Op.Detail].DoubleRate != DoubleRate;
    At.delayTo(MatrixFree + (SwitchesRate ? 1 : 0), Stall::MatrixUnit);
  }

  void awaitVectorSlot(const WaveState &Wave, const Operation &Op,
                       IssueTime &At) const {
    At.delayTo(VectorFree, Stall::VectorUnit);
    if (Op.Is == Kind::Trans)
      At.delayTo(TransFree, Stall::VectorUnit);
    else if (Op.Is == Kind::Packed)
      At.delayTo(std::max(Wave.PackedReady, MatrixFree), Stall::Window);
    // Skip to the next set bit of VectorSlots. Past its 64 bits, all is open.
    const unsigned Offset = At.Time - WindowStart;
    if (Offset < 64)
      At.delayTo(At.Time + llvm::countr_zero(VectorSlots >> Offset),
                 Stall::Window);
  }

  void awaitScalarUnit(const WaveState &Wave, const Operation &Op,
                       IssueTime &At) const {
    At.delayTo(Wave.SgprsDrained, Stall::Interlock);
    if (Op.has(Branch))
      At.delayTo(Wave.ScalarDrained, Stall::Interlock);
    else
      At.delayTo(ScalarFree, Stall::ScalarUnit);
  }

  static void awaitCounters(const WaveState &Wave, const Operation &Op,
                            IssueTime &At) {
    if (Op.Waits.waitsOnMemory())
      At.delayTo(Wave.Settled, Stall::Interlock);
    else if (Op.Detail != 0)
      At.delayTo(Wave.ScalarDrained, Stall::Interlock);
    for (unsigned Left = Op.Waits.counters(); Left != 0; Left &= Left - 1) {
      const auto C = static_cast<Counter>(llvm::countr_zero(Left));
      At.delayTo(Wave.drainedTo(C, Op.Waits.allowed(C)), Stall::Counter);
    }
  }

  void awaitMemoryPort(const WaveState &Wave, const Operation &Op,
                       IssueTime &At) const {
    At.delayTo(Wave.MemoryReady, Stall::Window);
    if (!Op.has(Expert))
      At.delayTo(Wave.drainedTo(Counter::VectorResults, 0), Stall::Interlock);
    At.delayTo(MemoryPortFree, Stall::MemoryPort);
    if (Op.Is == Kind::Lds) {
      At.delayTo(LdsQueue.ago(G->LdsQueue - 1), Stall::LdsQueue);
      return;
    }
    At.delayTo(Wave.ScalarDrained, Stall::Interlock);
    At.delayTo(MemoryQueue.ago(G->MemoryQueue - 1), Stall::MemoryQueue);
    // Wait for the oldest transfers until there is room for this one.
    int Bytes = BytesInFlight + Op.Bytes;
    for (unsigned N = TransfersInFlight; Bytes > G->MemoryInFlight && N > 0;) {
      const Transfer &Oldest = Transfers.ago(--N);
      At.delayTo(Oldest.Done, Stall::MemoryQueue);
      Bytes -= Oldest.Bytes;
    }
  }

  Cycle startMatrix(WaveState &Wave, const Operation &Op, Cycle Time) {
    const MatrixTiming &Timing = G->Matrix[Op.Detail];
    // One that has queued starts later than it issues.
    WindowStart = std::max({Time, MatrixFree, VectorFree});
    VectorSlots = Timing.Slots.VectorSlots;
    DoubleRate = Timing.DoubleRate;
    MatrixFree = WindowStart + Op.Busy;
    VectorFree = WindowStart + 1;
    Wave.MemoryReady = Time + Timing.Slots.MemoryFrom;
    Wave.PackedReady = Time + Timing.Slots.PackedFrom;
    if (G->MatrixDrain != 0)
      Wave.count(Counter::VectorResults, MatrixFree + G->MatrixDrain);
    return G->MatrixLatency != 0 ? MatrixFree + G->MatrixLatency : Time;
  }

  Cycle startScalar(WaveState &Wave, const Operation &Op, Cycle Time) {
    if (Op.has(Branch)) {
      Wave.BranchesTaken += Op.has(Taken) ? 1 : 0;
      return Time;
    }
    const Cycle Last = Time + Op.Busy - 1;
    ScalarFree = Last + 1;
    Wave.ScalarDrained = Last + G->ScalarDrain;
    return Last + G->ScalarLatency;
  }

  Cycle startVector(WaveState &Wave, const Operation &Op, Cycle Time) {
    VectorFree = Time + Op.Busy;
    if (!Op.has(Padding))
      Wave.count(Counter::VectorResults, Time + G->VectorDrain);
    if (Op.has(WritesSgpr))
      Wave.SgprsDrained = Time + G->VectorSgprDrain;
    else if (Op.Detail != 0)
      Wave.SgprsDrained =
          std::max(Wave.SgprsDrained, Time + G->SgprSourceDrain);
    if (Op.Is != Kind::Trans)
      return Time + G->VectorLatency + (G->VectorLatency ? Op.Busy - 1 : 0);
    TransFree = VectorFree;
    // Under a matrix instruction, even a separate unit blocks vector work.
    if (G->HasSeparateTransUnit && Time >= MatrixFree)
      VectorFree = Time + 1;
    return Time + G->TransLatency;
  }

  Cycle startTransfer(WaveState &Wave, const Operation &Op, Cycle Time) {
    Cycle Done = Time + G->ScalarLoadLatency;
    Cycle SourcesRead = Time + G->SourceLatency;
    if (Op.Is == Kind::Lds) {
      // TRACE: it reads its VGPRs once it is in the front half of the queue.
      SourcesRead = std::max(SourcesRead, LdsQueue.ago(G->LdsQueue / 2));
      const Cycle Start = std::max(Time, LdsQueue.ago(0));
      LdsQueue.push(Start + Op.Busy);
      MemoryPortFree = Time + 1;
      Done = Start + G->LdsLatency + (Op.Bytes * G->LdsLatencyPerKiB >> 10);
    } else if (Op.Is == Kind::Memory) {
      Done = startMemory(Wave, Op, Time);
      Wave.count(Counter::Address, Time + G->AddressLatency);
    }
    if (Op.has(Expert))
      Wave.count(Counter::VectorSources, SourcesRead);
    return Op.Counts == Counter::None ? Done : Wave.count(Op.Counts, Done);
  }

  /// The latency changes at each taken branch, and so between iterations. It
  /// follows a fixed pattern, so that two orders meet the same memory.
  Cycle memoryLatency(const WaveState &Wave) const {
    static constexpr std::array<int, LatencyPeriod> HalfSpreads = {0, 2, -1, 1,
                                                                   -2};
    const MemoryTiming &Memory = G->Memory;
    return Memory.Latency +
           Memory.Latency * Memory.Spread *
               HalfSpreads[Wave.BranchesTaken % LatencyPeriod] / 200;
  }

  /// When the data comes of an access that the first cache has \p Accepted, and
  /// whose turn at the bandwidth is at \p Start.
  Cycle arrival(const WaveState &Wave, Cycle Accepted, Cycle Start) const {
    const Cycle Latency = memoryLatency(Wave);
    const Cycle Idle = G->Memory.IdleLatency;
    if (Idle == 0 || Idle >= Latency)
      return Start + Latency;
    return std::max(Accepted + Latency, Start + Idle);
  }

  Cycle startMemory(const WaveState &Wave, const Operation &Op, Cycle Time) {
    // It passes the first cache's pipe, and then shares the bandwidth behind.
    const Cycle Accepted = std::max(Time, MemoryQueue.ago(0));
    MemoryQueue.push(Accepted + Op.Busy);
    const Cycle Start = std::max(Accepted, MemoryPipeFree);
    const Cycle Done = Op.has(Scratch) ? Start + G->Memory.ScratchLatency
                                       : arrival(Wave, Accepted, Start);
    MemoryPipeFree = Start + memoryPipeCycles(*G, Op);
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
  /// Bounds the bookkeeping. Beyond it, the oldest transfer counts as complete.
  static constexpr unsigned MaxTransfers = 128;

  const Gpu *G;
  Cycle MatrixFree = 0;
  Cycle VectorFree = 0;
  Cycle TransFree = 0;
  Cycle ScalarFree = 0;
  Cycle WindowStart = 0; ///< When the last matrix instruction issued.
  uint64_t VectorSlots = ~uint64_t{0};
  bool DoubleRate = false;
  Cycle MemoryPortFree = 0;
  Cycle MemoryPipeFree = 0;
  int BytesInFlight = 0;
  unsigned TransfersInFlight = 0;
  RingBuffer<Cycle, 64> LdsQueue;    ///< When each access leaves the LDS pipe.
  RingBuffer<Cycle, 64> MemoryQueue; ///< The same for the first cache.
  RingBuffer<Transfer, MaxTransfers> Transfers;
};

/// A SIMD with one wave, which needs no arbitration and meets no other wave at
/// its barriers. The list scheduler uses it as its clock.
class SingleWaveSimd {
public:
  explicit SingleWaveSimd(const Gpu &G) : Units(G) {}

  const Simd &simd() const { return Units; }
  const WaveState &wave() const { return Wave; }
  Cycle barrierOpens() const { return Signalled + Units.gpu().BarrierLatency; }

  /// Issues \p S as early as possible, and returns when its result is ready.
  LLVM_ATTRIBUTE_ALWAYS_INLINE Cycle run(const Step &S) {
    Cycle Time = Units.earliest(Wave, S).Time;
    if (S.Op.isBarrier()) {
      if (S.Op.Is != Kind::BarrierWait)
        Signalled = Units.signal(Wave, Time);
      if (S.Op.Is != Kind::Signal)
        Time = std::max(Time, barrierOpens());
    }
    return Units.issue(Wave, S.Op, Time);
  }

  /// Returns when the wave can issue again.
  Cycle run(llvm::ArrayRef<Step> Steps) {
    for (const Step &S : Steps)
      run(S);
    return Wave.Ready;
  }

private:
  Simd Units;
  WaveState Wave;
  Cycle Signalled = 0;
};

} // namespace coexec

#endif // COEXEC_MODEL_SIMULATION_SIMD_H
