//===- Gpus.cpp - One table for each GPU ----------------------------------===//
//
// The key beside a figure names its source; docs/model.md lists them and says
// how sure each is. "Assumed" means that nobody has published one.
//
//===----------------------------------------------------------------------===//

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Targets.h"
#include "coexec/Support/TargetId.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include <array>
#include <string_view>

using namespace llvm;

namespace coexec {
namespace {

constexpr int KiB = 1024;

// The values of EF_AMDGPU_MACH that LLVM 22 has no name for. Source: L24.
constexpr unsigned Gfx1154Machine = 0x57;
constexpr unsigned Gfx1250StrictMachine = 0xeb;

/// A window in which each kind of instruction may issue from a given cycle on.
/// openFrom(8, 2, 2, 11) admits the next matrix instruction at cycle 8, memory
/// and vector instructions from cycle 2, and packed math from cycle 11.
constexpr Window openFrom(uint8_t Occupancy, uint8_t Memory, uint8_t Vector,
                          uint8_t Packed) {
  return {Occupancy, Memory, Packed, ~uint64_t{0} << Vector};
}

/// A window in UP's notation, with one letter for each clock from issue:
///
///   0  The matrix instruction itself issues.
///   E  Scalar, LDS and memory instructions may issue.
///   I  Those may, and so may a vector instruction.
///   V  As E, and the next matrix instruction may issue, but no vector one.
///
/// Past the end, anything may issue. For example, pattern(8, "0EIIEEIIV"):
///
///   clock   0 1 2 3 4 5 6 7 8
///   letter  0 E I I E E I I V
///
/// Four vector instructions are hidden, at clocks 2, 3, 6 and 7, and the next
/// WMMA issues at 8. A fifth must wait for clock 9, and delays that WMMA to 10.
/// Only the I's are read from the string; \p Occupancy gives the first V.
constexpr Window pattern(uint8_t Occupancy, std::string_view Clocks) {
  uint64_t Slots = ~uint64_t{0} << Clocks.size();
  for (size_t Clock = 0; Clock < Clocks.size(); ++Clock)
    Slots |= uint64_t{Clocks[Clock] == 'I'} << Clock;
  constexpr uint8_t MemoryFrom = 2; // TRACE.
  return {Occupancy, MemoryFrom, 0, Slots};
}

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

constexpr MatrixHazards wmma(uint8_t ToVector) {
  return {ToVector, 0,       static_cast<uint8_t>(ToVector + 1), 0, 0,
          ToVector, ToVector};
}

constexpr MatrixHazards SmallF64{6, 9, 6, 4, 4, 0, 0};
constexpr MatrixHazards LargeF64{11, 18, 11, 0, 9, 0, 0};
constexpr MatrixHazards RdnaWmma{0, 0, 1, 0, 0, 0, 0};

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

// Windows: UP, for the B0 stepping; those of the sparse shapes have ISA5's
// number of slots at assumed places. Hazards: L22, which pads for A0,
// since code for gfx1250 runs there too.
constexpr MatrixTiming Gfx1250Matrix[] = {
  {"16x16x32 f16",  pattern( 8, "0EIIEEIIV"),         wmma(4)},
  {"16x16x64 f8",   pattern( 4, "0EEIVV"),            wmma(4)},
  {"16x16x128 f4",  pattern( 4, "0EEIVV"),            wmma(4)},
  {"16x16x128 f6,16x16x128 f8",
                    pattern( 8, "0EEIEEIIVV"),        wmma(4)},
  {"16x16x128 mixed f8",
                    pattern( 8, "0EEIEEIIVV"),        wmma(8)},
  {"32x16x128 f4",  pattern( 8, "0EEIEIEIVV"),        wmma(4)},
  {"16x16x64 i8",   pattern(16, "0EIIEEIIEEIIEEIIV"), wmma(8)},
  {"sparse 16x16x128 i8",
                    pattern(16, "0EEIEEEIEEEIEEEIV"), wmma(4)},
  {"sparse 16x16x*", pattern(8, "0EEIEEEIV"),         wmma(2)},
  // Runs on the vector unit.
  {"16x16x4 f32",   openFrom(16, 1, 16, 16),          {}},
};

/// By NEW, the A0 stepping takes twice as long over these shapes. The places of
/// the slots are assumed to be those of other shapes of that length.
constexpr auto Gfx1250StrictMatrix = [] {
  auto Rows = std::to_array(Gfx1250Matrix);
  for (MatrixTiming &Row : Rows)
    if (Row.Slots.Occupancy == 4)
      Row.Slots = pattern(8, "0EIIEEIIV");
    else if (std::string_view(Row.Shapes).ends_with("mixed f8"))
      Row.Slots = pattern(16, "0EIIEEIIEEIIEEIIV");
  return Rows;
}();

// CALC. RDNA runs no vector instruction under a WMMA.
constexpr MatrixTiming Gfx1100Matrix[] = {
  {"16x16x16 i4", openFrom(16, 1, 16, 16), RdnaWmma},
  {"16x16x16 *",  openFrom(32, 1, 32, 32), RdnaWmma},
};
constexpr MatrixTiming Gfx1201Matrix[] = {
  {"16x16x16 f16,sparse 16x16x32 f16",     openFrom(16, 1, 16, 16), RdnaWmma},
  {"16x16x16 *,16x16x32 i4,sparse 16x16x*", openFrom( 8, 1,  8,  8), RdnaWmma},
};

// clang-format on

/// \p G under another name. The timing that is not changed afterwards is
/// assumed to carry over.
constexpr Gpu like(Gpu G, StringRef Name, unsigned ElfMachine,
                   ArrayRef<StringRef> Members = {}) {
  G.Name = Name;
  G.ElfMachine = ElfMachine;
  G.Members = Members;
  return G;
}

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
  // FIT, but for HBM's bandwidth: 6 TB/s over 304 CUs at 2.1 GHz.
  G.Memory = {260, 20, 26, 110};
  G.CachedMemory = {125, 0, 30, 72};
  G.HbmMemory = {260, 40, 9, 130};
  G.MemoryRate = 64;                 // TRACE: 64 bytes per clock and CU.
  G.MemoryQueue = 3;                 // GLUON, for gfx950.
  G.MemoryInFlight = 12 * KiB;       // FIT.
  G.ScalarLoadLatency = 16;          // Assumed.
  G.BarrierLatency = 2;              // TRACE.
  G.MaxLdsCount = 15;                // L22.
  G.Hazards = {2, 1, 1, 2, 2, 5, 2}; // L22.
  G.SplitsPackedMath = true;         // L22.
  G.IssuesOldestFirst = true;        // TRACE.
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
  G.Matrix = Gfx90aMatrix;
  return G;
}

constexpr Gpu gfx950() {
  Gpu G = like(gfx942(), "gfx950", ELF::EF_AMDGPU_MACH_AMDGCN_GFX950);
  G.LdsBytes = 160 * KiB; // GLUON, as are the next two.
  G.TransCycles = 2;
  G.LdsReadRate = 256; // 256 bytes per clock and CU.
  // FIT, but for HBM's bandwidth: 8 TB/s over 256 CUs at 2.4 GHz. GLUON has a
  // latency of about 1000 clocks in a GEMM. Scratch is assumed as on gfx942.
  G.Memory = {310, 20, 36, 110};
  G.CachedMemory = {250, 0, 44, 72};
  G.HbmMemory = {310, 40, 13, 130};
  G.MemoryInFlight = 16 * KiB;
  G.LdsGranule = 1280; // L24, as is the next.
  G.HasPackedSelectorFault = true;
  G.Matrix = Gfx950Matrix;
  return G;
}

/// What RDNA starts from too. The figures and their sources are gfx1250's.
constexpr Gpu wave32() {
  Gpu G;
  G.WaveSize = 32;
  G.VectorRegisters = 1024; // L22, as are the other limits.
  G.RegisterGranule = 16;
  G.MaxVgprs = 1024;
  G.SgprsForMaxWaves = 106;
  G.MaxWaves = 16;
  G.LdsBytes = 320 * KiB; // ISA5.
  G.LdsGranule = 2048;    // L24.
  G.VectorLatency = 5;    // FORK.
  G.TransLatency = 8;     // FORK.
  G.TransCycles = 2;      // ISA5.
  G.DoubleCycles = 32;    // FORK.
  G.VectorDrain = 19;     // TRACE, as are the next four.
  G.MatrixDrain = 22;
  G.SourceLatency = 13;
  G.ScalarDrain = 2;
  G.TakenBranchCycles = 14;
  G.LdsLatency = 56;    // TOFU.
  G.LdsReadRate = 114;  // TOFU: 4.5 clocks for 128 bits.
  G.LdsWriteRate = 114; // Assumed equal.
  G.LdsQueue = 16;      // TOFU, UP.
  // The cached latencies are L22's and TOFU's, and HBM's bandwidth is 19.6 TB/s
  // over 1024 SIMDs at 2.4 GHz. The rest is assumed.
  G.Memory = {500, 20, 32, 150};
  G.CachedMemory = {320, 0, 64, 104};
  G.HbmMemory = {700, 40, 8, 200};
  G.MemoryRate = 64;           // Assumed.
  G.MemoryQueue = 16;          // SIM.
  G.MemoryInFlight = 16 * KiB; // SIM's 16 loads a wave, assuming two waves.
  G.ScalarLoadLatency = 20;    // SIM.
  G.BarrierLatency = 11;       // TRACE, TOFU.
  G.MaxLdsCount = 63;          // ISA5.

  G.HasSeparateTransUnit = true; // SIM, FORK.
  G.HasHalfRate64BitOps = true;  // FORK.
  G.HasMixedF8Rows = true;       // L22, as are the next three.
  G.HasDualIssue = true;
  G.HasStoreCounter = true;
  G.NamesRegisterHalves = true;
  G.HasLongNop = true;              // Assumed.
  G.HasVectorOnlyWaitStates = true; // FORK.
  return G;
}

constexpr Gpu gfx1250() {
  Gpu G = like(wave32(), "gfx1250", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1250);
  G.Isa = Family::Gfx125;
  G.AddressLatency = 12;       // Assumed: TOFU's issue cost.
  G.Hazards.TransToVector = 1; // FORK.
  G.HasLongDualIssue = true;   // L22, as are the next seven.
  G.DualIssueSharesReads = true;
  G.HasScalarLoadCounter = true;
  G.HasSplitWaits = true;
  G.HasAddressCounter = true;
  G.HasExpertMode = true;
  G.HasRegisterBanks = true;
  G.HasOperandReuse = true;
  G.NeedsEntrySequence = true;     // UP.
  G.HasF32ConstantsForBf16 = true; // L24, as is the next.
  G.MaxTensorCopies = 11;
  G.Matrix = Gfx1250Matrix;
  return G;
}

/// No memory timing is published, so gfx1250's latencies stand in, at about
/// half its bandwidth.
constexpr Gpu gfx1100() {
  Gpu G = like(wave32(), "gfx1100", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1100);
  G.Isa = Family::Rdna3;
  G.VectorRegisters = 1536; // L22, as are the other limits.
  G.RegisterGranule = 24;
  G.MaxVgprs = 256;
  G.LdsBytes = 128 * KiB;
  G.LdsGranule = 1024; // L24.
  G.TransLatency = 10; // L22.
  G.TransCycles = 4;   // Assumed: quarter rate.
  G.LdsReadRate = 64;
  G.LdsWriteRate = 64;
  G.MemoryRate = G.CachedMemory.Bandwidth = 32;
  G.Memory.Bandwidth = 16;
  G.HbmMemory.Bandwidth = 2;        // 960 GB/s over 192 SIMDs at 2.5 GHz.
  G.HasDualIssueParityFault = true; // See docs/errata.md.
  G.HasTransUseHazard = true;       // TD, as is the next.
  G.HasWideMadFault = true;
  G.HasWave64Mode = true;
  G.Matrix = Gfx1100Matrix;
  return G;
}

constexpr Gpu gfx1201() {
  Gpu G = like(gfx1100(), "gfx1201", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1201);
  G.Isa = Family::Rdna4;
  G.TransLatency = 9;            // L22.
  G.HasScalarLoadCounter = true; // L22.
  G.HasSplitWaits = true;
  G.HasExpertMode = true;
  G.HasDualIssueParityFault = false;
  G.HasTransUseHazard = false; // TD, as is the next.
  G.HasWideMadFault = false;
  G.Matrix = Gfx1201Matrix;
  return G;
}

/// gfx11.5 mends two faults of gfx11.0, but by L24 not that of its pairs. Its
/// timing is assumed to be gfx1100's.
constexpr Gpu gfx1151() {
  Gpu G = like(gfx1100(), "gfx1151", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1151);
  G.HasTransUseHazard = false; // TD, as is the next.
  G.HasWideMadFault = false;
  return G;
}

/// The register file of an RDNA GPU that lacks LLVM's feature "1.5x VGPRs".
constexpr Gpu withSmallFile(Gpu G) {
  G.VectorRegisters = 1024; // TD says which GPUs; the sizes are L22's.
  G.RegisterGranule = 16;
  return G;
}

/// L24 gives it the features of gfx1153.
constexpr Gpu gfx1154() {
  Gpu G = like(withSmallFile(gfx1151()), "gfx1154", Gfx1154Machine);
  G.EncodedAs = "gfx1153";
  return G;
}

/// The A0 stepping. It lacks a few of gfx1250's instructions, which we leave to
/// the compiler that makes its code.
constexpr Gpu gfx1250Strict() {
  Gpu G = like(gfx1250(), "gfx1250-strict", Gfx1250StrictMachine);
  G.EncodedAs = "gfx1250";
  G.IsFirstStepping = true;
  G.Matrix = Gfx1250StrictMatrix;
  return G;
}

// A generic target has the smallest limits, the longest hazards and all the
// faults of its members. The members are USAGE's.
constexpr StringRef Gfx94Members[] = {"gfx942", "gfx950"};
constexpr StringRef Gfx11Members[] = {"gfx1100", "gfx1101", "gfx1102",
                                      "gfx1103", "gfx1150", "gfx1151",
                                      "gfx1152", "gfx1153", "gfx1154"};
constexpr StringRef Gfx12Members[] = {"gfx1200", "gfx1201"};

constexpr Gpu gfx94Generic() {
  Gpu G = like(gfx942(), "gfx9-4-generic",
               ELF::EF_AMDGPU_MACH_AMDGCN_GFX9_4_GENERIC, Gfx94Members);
  G.HasPackedSelectorFault = true;
  G.Matrix = Gfx94GenericMatrix;
  return G;
}

// Of GPUs that share their timing, the first stands for the rest where a trace
// does not name its GPU.
// clang-format off
constexpr std::array Gpus = {
  gfx90a(),
  gfx942(),
  gfx950(),
  gfx1100(),
  like(gfx1100(),                "gfx1101", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1101),
  like(withSmallFile(gfx1100()), "gfx1102", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1102),
  like(withSmallFile(gfx1100()), "gfx1103", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1103),
  gfx1151(),
  like(withSmallFile(gfx1151()), "gfx1150", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1150),
  like(withSmallFile(gfx1151()), "gfx1152", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1152),
  like(withSmallFile(gfx1151()), "gfx1153", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1153),
  gfx1154(),
  gfx1201(),
  like(gfx1201(),                "gfx1200", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1200),
  gfx1250(),
  gfx1250Strict(),
  gfx94Generic(),
  like(withSmallFile(gfx1100()), "gfx11-generic",
       ELF::EF_AMDGPU_MACH_AMDGCN_GFX11_GENERIC, Gfx11Members),
  like(gfx1201(),                "gfx12-generic",
       ELF::EF_AMDGPU_MACH_AMDGCN_GFX12_GENERIC, Gfx12Members),
};
// clang-format on

} // namespace

ArrayRef<Gpu> allGpus() { return Gpus; }

const Gpu *findGpu(StringRef Name) {
  const auto *Found =
      find_if(Gpus, [&](const Gpu &G) { return G.Name == processorOf(Name); });
  return Found == Gpus.end() ? nullptr : Found;
}

SmallVector<const Gpu *> membersOf(const Gpu &Target) {
  if (Target.Members.empty())
    return {&Target};
  return to_vector(map_range(Target.Members, findGpu));
}

bool isGeneric(StringRef Target) {
  const Gpu *G = findGpu(Target);
  return G && !G->Members.empty();
}

bool runsOn(StringRef Target, StringRef Device) {
  const Gpu *G = findGpu(Target);
  const auto Own = expectedToOptional(TargetId::parse(Target));
  const auto Other = expectedToOptional(TargetId::parse(Device));
  return Own && Other && Own->agreesWith(*Other) &&
         (Own->Processor == Other->Processor ||
          (G && is_contained(G->Members, Other->Processor)));
}

} // namespace coexec
