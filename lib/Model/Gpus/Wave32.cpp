//===- Wave32.cpp - The tables of gfx11 and gfx12 -------------------------===//
//
// The key beside a figure names its source; docs/model.md lists them and says
// how sure each is. "Assumed" means that nobody has published one.
//
//===----------------------------------------------------------------------===//

#include "coexec/Model/GpuTables.h"
#include "llvm/BinaryFormat/ELF.h"
#include <array>
#include <string_view>

using namespace llvm;

namespace coexec::tables {
namespace {

// The values of EF_AMDGPU_MACH that LLVM 22 has no name for. Source: L24.
constexpr unsigned Gfx1154Machine = 0x57;
constexpr unsigned Gfx1250StrictMachine = 0xeb;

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
  constexpr uint8_t MemoryFrom = 1; // TRACE.
  return {Occupancy, MemoryFrom, 0, Slots};
}

constexpr MatrixHazards wmma(uint8_t ToVector) {
  return {ToVector, 0,       static_cast<uint8_t>(ToVector + 1), 0, 0,
          ToVector, ToVector};
}

constexpr MatrixHazards RdnaWmma{0, 0, 1, 0, 0, 0, 0};

// clang-format off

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

// CALC. RDNA runs no vector instruction under a WMMA, nor on RDNA 4 in the
// clock after it (STUDY).
constexpr MatrixTiming Gfx1100Matrix[] = {
  {"16x16x16 i4", openFrom(16, 1, 16, 16), RdnaWmma},
  {"16x16x16 *",  openFrom(32, 1, 32, 32), RdnaWmma},
};
constexpr MatrixTiming Gfx1201Matrix[] = {
  {"16x16x16 f16,sparse 16x16x32 f16",     openFrom(16, 1, 17, 17), RdnaWmma},
  {"16x16x16 *,16x16x32 i4,sparse 16x16x*", openFrom( 8, 1,  9,  9), RdnaWmma},
};

// clang-format on

/// What gfx1250 and RDNA share. TRACE is of gfx1250 and STUDY of gfx1201; a
/// figure that only one of them gives is assumed to hold for the other.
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
  G.VectorLatency = 5;    // FORK, STUDY.
  G.DoubleCycles = 32;    // FORK.
  G.ScalarLatency = 2;    // TRACE and STUDY, as are the next five.
  G.VectorDrain = 17;
  G.SgprSourceDrain = 7;
  G.ScalarDrain = 8;
  G.TakenBranchCycles = 9;
  G.UntakenBranchCycles = 2;
  G.SourceLatency = 7;         // TRACE.
  G.VectorSgprDrain = 16;      // STUDY, as is the next.
  G.LdsQueue = 16;             // TRACE, TOFU, UP.
  G.MemoryRate = 64;           // STUDY.
  G.MemoryQueue = 16;          // SIM.
  G.MemoryInFlight = 16 * KiB; // SIM's 16 loads a wave, assuming two waves.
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
  G.TransLatency = 8;   // FORK.
  G.TransCycles = 2;    // ISA5.
  G.MatrixDrain = 21;   // TRACE.
  G.LdsLatency = 72;    // FIT; TOFU has 56.
  G.LdsReadRate = 114;  // TOFU: 4.5 clocks for 128 bits.
  G.LdsWriteRate = 114; // Assumed equal.
  // The cached latencies are L22's and TOFU's, and HBM's bandwidth is 19.6 TB/s
  // over 1024 SIMDs at 2.4 GHz. The rest is assumed.
  G.Memory = {500, 20, 32, 150};
  G.CachedMemory = {320, 0, 64, 104};
  G.HbmMemory = {700, 40, 8, 200};
  G.ScalarLoadLatency = 20; // SIM.
  G.BarrierSkew = 60;       // TRACE: mean waits of 20 to 200 clocks.
  G.GainMargin = 5;
  G.WaitCycles = 3; // TRACE and TOFU, as is the next.
  G.MatrixQueue = 3;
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

/// Its timing is assumed to be gfx1201's, which the keys here are for, but for
/// its WMMAs and its memory's bandwidth.
constexpr Gpu gfx1100() {
  Gpu G = like(wave32(), "gfx1100", ELF::EF_AMDGPU_MACH_AMDGCN_GFX1100);
  G.Isa = Family::Rdna3;
  G.VectorRegisters = 1536; // L22, as are the other limits.
  G.RegisterGranule = 24;
  G.MaxVgprs = 256;
  G.LdsBytes = 128 * KiB;
  G.LdsGranule = 1024; // L24.
  G.TransLatency = 10; // STUDY, as is all the timing below.
  G.TransCycles = 4;
  G.MatrixLatency = 5;
  G.MatrixDrain = 18;
  G.LdsLatency = 29;
  G.LdsLatencyPerKiB = 16;
  // 128 bytes a clock for the four SIMDs of a WGP. Writes are assumed equal.
  G.LdsReadRate = G.LdsWriteRate = 32;
  G.ScalarLoadLatency = 30;
  // The three conditions are hits in L0, hits in L2 and DRAM. The caches give
  // 19 and 8.7 TB/s over 128 SIMDs at 3.2 GHz. The spreads and the two slower
  // scratch latencies are assumed.
  G.CachedMemory = {79, 0, 46, 79};
  G.Memory = {242, 20, 21, 150};
  G.HbmMemory = {515, 40, 2, 300}; // 960 GB/s over 192 SIMDs at 2.5 GHz.
  G.GainMargin = 20;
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
  G.HbmMemory.Bandwidth = 1.55;  // STUDY: 633 GB/s.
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

// The members are USAGE's.
constexpr StringRef Gfx11Members[] = {"gfx1100", "gfx1101", "gfx1102",
                                      "gfx1103", "gfx1150", "gfx1151",
                                      "gfx1152", "gfx1153", "gfx1154"};
constexpr StringRef Gfx12Members[] = {"gfx1200", "gfx1201"};

// clang-format off
constexpr std::array Gpus = {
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
  like(withSmallFile(gfx1100()), "gfx11-generic",
       ELF::EF_AMDGPU_MACH_AMDGCN_GFX11_GENERIC, Gfx11Members),
  like(gfx1201(),                "gfx12-generic",
       ELF::EF_AMDGPU_MACH_AMDGCN_GFX12_GENERIC, Gfx12Members),
};
// clang-format on

} // namespace

ArrayRef<Gpu> wave32Gpus() { return Gpus; }

} // namespace coexec::tables
