//===- Cdna.cpp - The tables of gfx90a, gfx942 and gfx950 -----------------===//
//
// The key beside a figure names its source; docs/model.md lists them and says
// how sure each is. "Assumed" means that nobody has published one.
//
//===----------------------------------------------------------------------===//

#include "coexec/Model/GpuTables.h"
#include "llvm/BinaryFormat/ELF.h"
#include <array>

using namespace llvm;

namespace coexec::tables {
namespace {

/// CDNA's hazards follow from the number of passes and the generation.
constexpr MatrixHazards mfma(int Passes, int Result, int Overlap) {
  const auto States = [](int N) { return static_cast<uint8_t>(N); };
  const uint8_t ToReader = States(Passes + Result);
  return {ToReader,
          ToReader,
          ToReader,
          States(Passes == 2 && Overlap ? 2 : 0),
          States(Passes + Overlap),
          States(Passes - 1),
          0};
}

constexpr MatrixHazards mfmaF32(int Passes) {
  MatrixHazards Hazards = mfma(Passes, 2, 0);
  Hazards.ResultToSameAccumulator = Passes == 2 ? 2 : 0;
  Hazards.AccumulatorOverwritten = 0;
  return Hazards;
}

constexpr MatrixHazards SmallF64{6, 9, 6, 4, 4, 0, 0};
constexpr MatrixHazards LargeF64{11, 18, 11, 0, 9, 0, 0};

// clang-format off

// Windows: CALC; the memory and packed columns are assumed. Hazards: L22.
constexpr MatrixTiming Gfx90aMatrix[] = {
  {"4x4x4 f64",   openFrom( 4, 1,  4,  6), SmallF64},
  {"16x16x4 f64", openFrom( 8, 1,  8, 10), LargeF64},
  {"4x4x*",       openFrom( 2, 1,  1,  4), mfma( 2, 3, 0)},
  {"16x16x*",     openFrom( 8, 1,  1, 10), mfma( 8, 3, 0)},
  {"32x32x*",     openFrom(16, 1,  1, 18), mfma(16, 3, 0)},
};

constexpr StringRef TwoPass = "4x4x4 f16,4x4x4 i8";
constexpr StringRef FourPass =
    "16x16x16 f16,16x16x32 i8,16x16x32 f8,16x16x8 xf32";
constexpr StringRef EightPass =
    "32x32x8 f16,32x32x16 i8,32x32x16 f8,32x32x4 xf32,16x16x4 f16,16x16x4 i8";
constexpr StringRef SixteenPass = "32x32x4 f16,32x32x4 i8";
constexpr StringRef SparseFourPass =
    "sparse 16x16x32 f16,sparse 16x16x64 i8,sparse 16x16x64 f8";
constexpr StringRef SparseEightPass =
    "sparse 32x32x16 f16,sparse 32x32x32 i8,sparse 32x32x32 f8";

// Windows: STAGE, which CALC confirms. Hazards: L22.
constexpr MatrixTiming Gfx942Matrix[] = {
  {TwoPass,                   openFrom( 2, 1,  1,  4), mfma( 2, 3, 1)},
  {FourPass,                  openFrom( 4, 1,  1,  6), mfma( 4, 3, 1)},
  {EightPass,                 openFrom( 8, 1,  1, 10), mfma( 8, 3, 1)},
  {SixteenPass,               openFrom(16, 1,  1, 18), mfma(16, 3, 1)},
  {SparseFourPass,            openFrom( 4, 2,  2,  6), mfma( 4, 3, 1)},
  {SparseEightPass,           openFrom( 8, 2,  2, 10), mfma( 8, 3, 1)},
  {"4x4x1 f32",               openFrom( 2, 1,  4,  4), mfmaF32( 2)},
  {"16x16x1 f32,16x16x4 f32", openFrom( 8, 1, 10, 10), mfmaF32( 8)},
  {"32x32x1 f32,32x32x2 f32", openFrom(16, 1, 18, 18), mfmaF32(16)},
  {"4x4x4 f64",               openFrom( 4, 1,  6,  6), SmallF64},
  {"16x16x4 f64",             openFrom( 8, 1, 10, 10), LargeF64},
};

// Windows: STAGE. Hazards: L22.
constexpr MatrixTiming Gfx950Matrix[] = {
  {TwoPass,                   openFrom( 2, 1,  1,  4), mfma( 2, 3, 2)},
  {FourPass,                  openFrom( 4, 1,  1,  6), mfma( 4, 4, 2)},
  {EightPass,                 openFrom( 8, 1,  1, 10), mfma( 8, 4, 2)},
  {SixteenPass,               openFrom(16, 1,  1, 18), mfma(16, 4, 2)},
  {SparseFourPass,            openFrom( 4, 2,  2,  6), mfma( 4, 4, 2)},
  {SparseEightPass,           openFrom( 8, 2,  2, 10), mfma( 8, 4, 2)},
  {"4x4x1 f32",               openFrom( 2, 1,  4,  4), mfmaF32( 2)},
  {"16x16x1 f32,16x16x4 f32", openFrom( 8, 1, 10, 10), mfmaF32( 8)},
  {"32x32x1 f32,32x32x2 f32", openFrom(16, 1, 18, 18), mfmaF32(16)},
  {"4x4x4 f64",               openFrom( 4, 1,  6,  6), SmallF64},
  {"16x16x4 f64",             openFrom(16, 1, 18, 18), {19, 18, 19, 0, 17, 0, 0}},
  {"16x16x32 f16,16x16x64 i8,16x16x128 f6,16x16x128 f4",
                              openFrom( 4, 2,  2,  7), mfma( 4, 4, 2), true},
  {"32x32x16 f16,32x32x32 i8,32x32x64 f6,32x32x64 f4",
                              openFrom( 8, 2,  2, 11), mfma( 8, 4, 2), true},
  {"16x16x128 f8",            openFrom( 8, 2,  3, 11), mfma( 8, 4, 2), true},
  {"32x32x64 f8",             openFrom(16, 2,  3, 19), mfma(16, 4, 2), true},
  {"sparse 16x16x*",          openFrom( 4, 2,  3,  7), mfma( 4, 4, 2), true},
  {"sparse 32x32x*",          openFrom( 8, 3,  3, 11), mfma( 8, 4, 2), true},
};

/// Code for gfx9-4-generic also runs on gfx950, so it needs the longer hazards,
/// though LLVM pads only for gfx942. Both tables start with the same shapes.
constexpr auto Gfx94GenericMatrix = [] {
  auto Rows = std::to_array(Gfx942Matrix);
  for (size_t Row = 0; Row < Rows.size(); ++Row)
    Rows[Row].Hazards = Gfx950Matrix[Row].Hazards;
  return Rows;
}();

// clang-format on

constexpr Gpu gfx942() {
  Gpu G = like({}, "gfx942", ELF::EF_AMDGPU_MACH_AMDGCN_GFX942);
  G.Isa = Family::Cdna;
  G.ClocksPerCycle = 4;
  G.WaveSize = 64;
  G.VectorRegisters = 512; // L22, as are the other limits.
  G.RegisterGranule = 8;
  G.MaxVgprs = 256;
  G.MaxAgprs = 256;
  G.SgprsForMaxWaves = 94; // Eight waves of 100, six of them implicit.
  G.MaxWaves = 8;
  G.LdsBytes = 64 * KiB; // GLUON.
  G.LdsGranule = 512;    // L24.
  G.TransCycles = 4;     // PYHIP.
  G.DoubleCycles = 1;    // L22.
  G.VectorDrain = 3;     // TRACE, as are the next four.
  G.VectorSgprDrain = 5;
  G.ScalarDrain = 2;
  G.TakenBranchCycles = 5;
  G.LdsLatency = 13;
  G.LdsReadRate = 128;       // GLUON: 128 bytes per clock and CU.
  G.LdsWriteRate = 102;      // TRACE: 21 clocks for 64 bits.
  G.LdsWriteIssueRate = 256; // GLUON: 128 bits block a wave for 20 clocks.
  G.LdsQueue = 4;            // TRACE.
  G.LdsMinCycles = 2;        // TRACE.
  // A hit takes as long as on gfx950, but 38 CUs rather than 32 share an L2's
  // bandwidth. Streaming is assumed to take as long too; it gets 85% of 6 TB/s
  // over 304 CUs at 2.1 GHz, and PYHIP has its idle latency. The rest is FIT.
  G.CachedMemory = {140, 0, 39, 72};
  G.Memory = {210, 20, 26, 110};
  G.HbmMemory = {750, 15, 8, 130, 200};
  G.MemoryRate = 64;                 // TRACE: 64 bytes per clock and CU.
  G.MemoryQueue = 3;                 // GLUON, for gfx950.
  G.MemoryInFlight = 12 * KiB;       // GLUON, for gfx950.
  G.ScalarLoadLatency = 16;          // Assumed.
  G.BarrierLatency = 2;              // TRACE.
  G.BarrierSkew = 10;                // TRACE: a median of 40 clocks.
  G.MaxLdsCount = 15;                // L22.
  G.Hazards = {2, 1, 1, 2, 2, 5, 2}; // L22.
  G.SplitsPackedMath = true;         // L22.
  G.MatrixBlocksPackedMath = true;   // STAGE.
  G.HasGfx9WaitcntLayout = true;     // L22, as are the next three.
  G.HasHazardsIntoAccesses = true;
  G.FlatReturnsOutOfOrder = true;
  G.WorkgroupSharesCache = true;
  G.Matrix = Gfx942Matrix;
  return G;
}

/// No memory timing is published, so gfx942's stands in.
constexpr Gpu gfx90a() {
  Gpu G = like(gfx942(), "gfx90a", ELF::EF_AMDGPU_MACH_AMDGCN_GFX90A);
  G.Hazards = {2, 0, 0, 2, 0, 5, 1}; // L22.
  G.SplitsPackedMath = false;
  G.GainMargin = 5; // Assumed: about the error of CDNA's fastest iterations.
  G.Matrix = Gfx90aMatrix;
  return G;
}

constexpr Gpu gfx950() {
  Gpu G = like(gfx942(), "gfx950", ELF::EF_AMDGPU_MACH_AMDGCN_GFX950);
  G.LdsBytes = 160 * KiB; // GLUON, as are the next two.
  G.TransCycles = 2;
  G.LdsReadRate = 256; // 256 bytes per clock and CU.
  // By SWEEP, a hit takes 560 clocks and gets 46 of the L2's 64 bytes a clock.
  // By TRACE, streaming takes up to 3,400. It gets 85% of 8 TB/s over 256 CUs
  // at 2.4 GHz. The typical bandwidth is FIT.
  G.CachedMemory.Bandwidth = 46;
  G.Memory.Bandwidth = 40;
  G.HbmMemory.Bandwidth = 11;
  G.LdsGranule = 1280; // L24, as is the next.
  G.HasPackedSelectorFault = true;
  G.Matrix = Gfx950Matrix;
  return G;
}

constexpr StringRef Gfx94Members[] = {"gfx942", "gfx950"}; // USAGE.

constexpr Gpu gfx94Generic() {
  Gpu G = like(gfx942(), "gfx9-4-generic",
               ELF::EF_AMDGPU_MACH_AMDGCN_GFX9_4_GENERIC, Gfx94Members);
  G.HasPackedSelectorFault = true;
  G.Matrix = Gfx94GenericMatrix;
  return G;
}

constexpr std::array Gpus = {gfx90a(), gfx942(), gfx950(), gfx94Generic()};

} // namespace

ArrayRef<Gpu> cdnaGpus() { return Gpus; }

} // namespace coexec::tables
