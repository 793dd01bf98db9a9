//===- Gpu.h - Timing facts for each GPU ------------------------*- C++ -*-===//
//
// Times are in issue cycles: the interval at which one wave can issue. That is
// four clocks on CDNA and one elsewhere. lib/Model/Gpus.cpp gives the source of
// every figure.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_GPU_H
#define COEXEC_MODEL_GPU_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <cstdint>

namespace coexec {

/// What may issue under a matrix instruction, in cycles after its own issue.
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
};

/// The instruction set, which decides rules rather than figures.
enum class Family : uint8_t { Cdna, Rdna3, Rdna4, Gfx125 };

struct Gpu {
  llvm::StringRef Name;
  unsigned ElfMachine = 0;
  Family Isa = Family::Cdna;
  int ClocksPerCycle = 1;
  int WaveSize = 0; ///< Lanes.

  int VectorRegisters = 0; ///< Of one SIMD, per lane.
  int RegisterGranule = 0; ///< Registers are allocated in multiples of this.
  int MaxVgprs = 0;        ///< That one wave can name.
  int MaxAgprs = 0;
  int MaxSgprs = 0;
  int MaxWaves = 0; ///< Per SIMD.
  int LdsBytes = 0; ///< Shared by the four SIMDs that can hold a workgroup.

  int VectorLatency = 0; ///< Cycles; 0 where results are forwarded at once.
  int TransLatency = 0;
  int TransCycles = 0;  ///< For which a transcendental holds its unit.
  int DoubleCycles = 0; ///< For which f64 arithmetic holds the vector unit.

  int LdsLatency = 0;
  int LdsReadRate = 0; ///< Bytes per cycle and SIMD, with all four busy.
  int LdsWriteRate = 0;
  int LdsWriteIssueRate = 0; ///< Bytes per cycle of a blocked wave; 0: free.
  int LdsQueue = 0;          ///< Instructions per SIMD.

  int MemoryLatency = 0;
  int ScratchLatency = 0;
  int MemoryRate = 0;     ///< Bytes per cycle and SIMD, with all four busy.
  int MemoryInFlight = 0; ///< Bytes per SIMD.
  int AddressLatency = 0; ///< Until a memory instruction frees its sources.
  int ScalarLoadLatency = 0;
  int BarrierLatency = 0; ///< From the last signal to the release.
  int MaxLdsCount = 0;    ///< Largest count that an LDS wait can name.

  VectorHazards Hazards;
  bool SplitsPackedMath = false; ///< LLVM splits packed f32 under an MFMA.
  llvm::ArrayRef<MatrixTiming> Matrix;

  bool isCdna() const { return Isa == Family::Cdna; }
  bool hasSplitCounters() const { return Isa >= Family::Rdna4; }
  bool hasDualIssue() const { return !isCdna(); }
  /// Elsewhere, any instruction is a wait state.
  bool countsOnlyVectorWaitStates() const { return !isCdna(); }
};

llvm::ArrayRef<Gpu> allGpus();

/// Null if there is no model of \p Name.
const Gpu *findGpu(llvm::StringRef Name);

} // namespace coexec

#endif // COEXEC_MODEL_GPU_H
