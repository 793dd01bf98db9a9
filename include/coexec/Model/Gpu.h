//===- Gpu.h - Timing facts for each GPU ------------------------*- C++ -*-===//
//
// Times are in issue cycles: the interval at which one wave can issue. That is
// four clocks on CDNA and one elsewhere. lib/Model/Gpus gives the source of
// every figure.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_GPU_H
#define COEXEC_MODEL_GPU_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <cstdint>

namespace coexec {

/// When each kind of instruction may issue while a matrix instruction runs, in
/// cycles after the matrix instruction's own issue.
struct Window {
  uint8_t Occupancy = 0;  ///< The next matrix instruction.
  uint8_t MemoryFrom = 0; ///< The same wave's LDS and memory instructions.
  uint8_t PackedFrom = 0; ///< The same wave's packed f32 and dot products.
  /// Bit N is set if a vector instruction may issue N cycles in.
  uint64_t VectorSlots = ~uint64_t{0};
};

/// Wait states that software must leave after a matrix instruction.
struct MatrixHazards {
  uint8_t ResultToVector = 0; ///< A VALU reads or overwrites the result.
  uint8_t ResultToMemory = 0; ///< A load or store does.
  uint8_t ResultToFactor = 0; ///< A matrix instruction reads it as A or B.
  uint8_t ResultToSameAccumulator = 0;  ///< The same opcode reads it as C.
  uint8_t ResultToOtherAccumulator = 0; ///< Any other overlap with a C.
  uint8_t AccumulatorOverwritten = 0;   ///< Something overwrites C.
  uint8_t FactorOverwritten = 0;        ///< A VALU overwrites A or B.
};

struct MatrixTiming {
  /// Comma-separated "[sparse ]MxNxK input"; a final '*' matches any rest.
  llvm::StringRef Shapes;
  Window Slots;
  MatrixHazards Hazards;
  /// Switching to or from these shapes costs a cycle.
  bool DoubleRate = false;
};

/// Wait states between instructions other than matrix ones.
struct VectorHazards {
  uint8_t VectorToMatrix = 0;
  uint8_t TransToVector = 0;
  uint8_t PackedToVector = 0;
  uint8_t VectorToCrossLane = 0;
  uint8_t VectorSgprToVector = 0;
  uint8_t VectorSgprToMemory = 0;
  /// From a store of more than 64 bits to a vector instruction that overwrites
  /// its data. A buffer store with an SGPR offset needs one fewer.
  uint8_t WideStoreToVector = 0;
};

/// How global memory answers one SIMD under one condition; see Memory.h.
struct MemoryTiming {
  int Latency = 0; ///< The mean.
  /// An iteration's latency is up to this percentage above or below the mean.
  int Spread = 0;
  double Bandwidth = 0; ///< Bytes per cycle and SIMD, with all four busy.
  int ScratchLatency = 0;
  /// If not 0, the rest of Latency is spent in queues, and so overlaps an
  /// access's wait for the bandwidth rather than following it.
  int IdleLatency = 0;
};

/// The instruction set. Prefer one of Gpu's named features to testing it.
enum class Family : uint8_t { Cdna, Rdna3, Rdna4, Gfx125 };

struct Gpu {
  llvm::StringRef Name;
  unsigned ElfMachine = 0;
  /// The GPUs that run a generic target's code; empty for a real GPU.
  llvm::ArrayRef<llvm::StringRef> Members;
  /// An older GPU with the same encodings, if some LLVM that we support lacks
  /// this one. It serves to read code, never to generate any.
  llvm::StringRef EncodedAs;
  Family Isa = Family::Cdna;
  int ClocksPerCycle = 1;
  int WaveSize = 0; ///< Lanes.

  int VectorRegisters = 0; ///< The size of one SIMD's file, per lane.
  int RegisterGranule = 0; ///< Registers are allocated in multiples of this.
  int MaxVgprs = 0;        ///< The most that one wave can address.
  int MaxAgprs = 0;
  int SgprsForMaxWaves = 0; ///< A wave that names more costs the SIMD one wave.
  int MaxWaves = 0;         ///< Per SIMD.
  int LdsBytes = 0;   ///< Shared by the four SIMDs that can hold a workgroup.
  int LdsGranule = 0; ///< A workgroup gets a multiple of so many bytes.

  int VectorLatency = 0; ///< Cycles; 0 where results are forwarded at once.
  int ScalarLatency = 0; ///< The same.
  /// From the end of a matrix instruction until a vector one can read all its
  /// result; 0 where padding covers that.
  int MatrixLatency = 0;
  int TransLatency = 0;
  int TransCycles = 0;  ///< How long a transcendental occupies its unit.
  int DoubleCycles = 0; ///< How long f64 arithmetic occupies the vector unit.

  /// An LDS or memory instruction waits this long after its wave's last vector
  /// instruction, whether or not it needs the result.
  int VectorDrain = 0;
  /// The same after the end of a matrix instruction; 0 if it does not wait.
  int MatrixDrain = 0;
  /// A scalar instruction waits this long after one of its wave's vector
  /// instructions writes any SGPR.
  int VectorSgprDrain = 0;
  int SgprSourceDrain = 0; ///< The same after one reads any SGPR.
  /// A branch or memory instruction waits this long after a scalar one.
  int ScalarDrain = 0;
  int TakenBranchCycles = 0; ///< Until the instruction at its target issues.
  int UntakenBranchCycles = 1;
  int SourceLatency = 0; ///< Until an access has read its VGPRs (vm_vsrc).
  /// For which a run of waits for memory holds its wave, though all are met.
  int WaitCycles = 1;
  /// How many matrix instructions may wait for their unit, if a kernel asks.
  int MatrixQueue = 0;

  int LdsLatency = 0;
  int LdsLatencyPerKiB = 0; ///< What an access adds to that by its size.
  int LdsReadRate = 0;      ///< Bytes per cycle and SIMD, with all four busy.
  int LdsWriteRate = 0;
  /// An LDS store blocks its wave for one cycle per this many bytes. 0 if it
  /// does not block.
  int LdsWriteIssueRate = 0;
  int LdsQueue = 0;     ///< Instructions per SIMD.
  int LdsMinCycles = 1; ///< For which even the narrowest access holds the pipe.

  /// What the simulator uses: the typical timing, unless under() replaced it.
  MemoryTiming Memory;
  MemoryTiming CachedMemory;
  MemoryTiming HbmMemory;
  /// Bytes per cycle and SIMD that the first cache takes, with all four busy.
  int MemoryRate = 0;
  int MemoryQueue = 0;    ///< Instructions per SIMD that wait for it.
  int MemoryInFlight = 0; ///< Bytes per SIMD.
  int AddressLatency = 0; ///< Until a memory instruction frees its sources.
  int ScalarLoadLatency = 0;
  int BarrierLatency = 0; ///< From the last signal to the release.
  /// The most by which the last SIMD reaches a barrier after the average one.
  int BarrierSkew = 0;
  int MaxLdsCount = 0; ///< Largest count that an LDS wait can name.

  /// How far off a modelled gain may be, in percent, where no timings of whole
  /// kernels have confirmed the model's. See Simulation/Margin.h.
  int GainMargin = 0;

  VectorHazards Hazards;
  bool SplitsPackedMath = false; ///< LLVM splits packed f32 under an MFMA.
  llvm::ArrayRef<MatrixTiming> Matrix;

  /// Plain vector instructions can issue while a transcendental runs.
  bool HasSeparateTransUnit = false;
  /// Packed f32 and dot products must wait for a matrix instruction to end.
  bool MatrixBlocksPackedMath = false;
  /// 64-bit moves, shifts, adds and compares, and swaps, take two cycles.
  bool HasHalfRate64BitOps = false;
  /// An F8F6F4 instruction with an 8-bit input has its own row in Matrix, under
  /// "mixed f8", rather than sharing that of the plain f8 instructions.
  bool HasMixedF8Rows = false;

  /// Two vector instructions can be fused into one (VOPD).
  bool HasDualIssue = false;
  /// VOPD has a longer encoding too, for more opcodes and registers (VOPD3).
  bool HasLongDualIssue = false;
  /// Both halves of a VOPD may read the same register through one port.
  bool DualIssueSharesReads = false;
  /// A VOPD may miss a dependence if one source of each half is even, or odd.
  bool HasDualIssueParityFault = false;

  /// A vector instruction does not wait for a transcendental's result.
  bool HasTransUseHazard = false;
  /// v_mad_u64_u32 and v_mad_i64_i32 go wrong if the result overlaps a source.
  bool HasWideMadFault = false;
  /// Packed f32 arithmetic may lose its low result if that takes the high
  /// register of any source but the first.
  bool HasPackedSelectorFault = false;
  /// An inline constant reaches bf16 arithmetic as an f32, so the instruction
  /// must select its high half.
  bool HasF32ConstantsForBf16 = false;
  /// The target names gfx1250's A0 stepping alone, so what only that stepping
  /// needs is certainly needed.
  bool IsFirstStepping = false;
  /// How many tensor copies a wave may have in flight; 0 if it has none.
  int MaxTensorCopies = 0;

  /// Stores have a wait counter apart from that of loads.
  bool HasStoreCounter = false;
  /// Scalar loads have a wait counter apart from that of LDS accesses.
  bool HasScalarLoadCounter = false;
  /// Each counter has a wait instruction of its own, such as s_wait_loadcnt.
  bool HasSplitWaits = false;
  /// The immediate of s_waitcnt has gfx9's fields rather than gfx11's.
  bool HasGfx9WaitcntLayout = false;
  /// s_nop counts up to 128 cycles rather than 16.
  bool HasLongNop = false;
  /// Only vector instructions count as wait states, so padding is v_nop.
  /// Otherwise every instruction counts, and padding is s_nop.
  bool HasVectorOnlyWaitStates = false;
  /// LDS and memory instructions need wait states after some vector and matrix
  /// instructions. Elsewhere the hardware holds them back.
  bool HasHazardsIntoAccesses = false;
  /// An access holds its sources until its address is translated (xcnt).
  bool HasAddressCounter = false;
  /// A kernel may turn off the wait for VectorDrain and MatrixDrain, and use
  /// s_wait_alu where it needs one.
  bool HasExpertMode = false;
  /// Flat accesses leave both their counters in any order.
  bool FlatReturnsOutOfOrder = false;
  /// A workgroup's waves share one cache, which keeps their accesses in order,
  /// so a workgroup fence need not wait for global memory.
  bool WorkgroupSharesCache = false;

  /// s_set_vgpr_msb picks which 256 VGPRs each operand field names.
  bool HasRegisterBanks = false;
  /// A WMMA can keep a factor for the next one (matrix_a_reuse).
  bool HasOperandReuse = false;
  /// A kernel must start with the sequence that docs/errata.md describes.
  bool NeedsEntrySequence = false;
  /// A kernel may choose waves of 64 instead of WaveSize.
  bool HasWave64Mode = false;
  /// Assembly may write half a VGPR as v0.l.
  bool NamesRegisterHalves = false;
};

llvm::ArrayRef<Gpu> allGpus();

/// Null if there is no model of \p Name, which may be a target ID.
const Gpu *findGpu(llvm::StringRef Name);

} // namespace coexec

#endif // COEXEC_MODEL_GPU_H
