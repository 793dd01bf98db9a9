//===- Benchmarks.cpp - Patterns that each expose one figure --------------===//

#include "Benchmarks.h"
#include "coexec/Model/Hazards.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

// v16 to v19 are sources that nothing writes, and v20 is a sparse index. The
// results of vector instructions go to eight pairs from v24.
constexpr unsigned SparseIndex = 20;
constexpr unsigned VectorResults = 24;
constexpr unsigned FactorA = 40;
constexpr unsigned FactorB = 56;
constexpr unsigned Accumulators = 72;
constexpr unsigned LoadResults = 32;

/// What a wave asks of memory or LDS at once, in a benchmark of bandwidth.
constexpr unsigned BurstBytes = 4096;
constexpr unsigned WidestAccess = 16;

/// One instruction that stands for a row of Gpu::Matrix.
struct MatrixOpcode {
  Family Isa;
  StringRef Row; ///< The first of its shapes.
  StringRef Mnemonic;
  unsigned ResultVgprs, AVgprs, BVgprs;
  unsigned IndexVgprs = 0; ///< A sparse one has these instead of an operand C.
  StringRef Modifiers = "";
};

// clang-format off
constexpr MatrixOpcode MatrixOpcodes[] = {
  {Family::Cdna,   "4x4x*",               "v_mfma_f32_4x4x4f16",          4,  2,  2},
  {Family::Cdna,   "16x16x*",             "v_mfma_f32_16x16x16f16",       4,  2,  2},
  {Family::Cdna,   "32x32x*",             "v_mfma_f32_32x32x8f16",       16,  2,  2},
  {Family::Cdna,   "4x4x4 f64",           "v_mfma_f64_4x4x4f64",          2,  2,  2},
  {Family::Cdna,   "16x16x4 f64",         "v_mfma_f64_16x16x4f64",        8,  2,  2},
  {Family::Cdna,   "4x4x4 f16",           "v_mfma_f32_4x4x4_16b_f16",     4,  2,  2},
  {Family::Cdna,   "16x16x16 f16",        "v_mfma_f32_16x16x16_f16",      4,  2,  2},
  {Family::Cdna,   "32x32x8 f16",         "v_mfma_f32_32x32x8_f16",      16,  2,  2},
  {Family::Cdna,   "32x32x4 f16",         "v_mfma_f32_32x32x4_2b_f16",   32,  2,  2},
  {Family::Cdna,   "sparse 16x16x32 f16", "v_smfmac_f32_16x16x32_f16",    4,  2,  4, 1},
  {Family::Cdna,   "sparse 32x32x16 f16", "v_smfmac_f32_32x32x16_f16",   16,  2,  4, 1},
  {Family::Cdna,   "4x4x1 f32",           "v_mfma_f32_4x4x1_16b_f32",     4,  1,  1},
  {Family::Cdna,   "16x16x1 f32",         "v_mfma_f32_16x16x4_f32",       4,  1,  1},
  {Family::Cdna,   "32x32x1 f32",         "v_mfma_f32_32x32x2_f32",      16,  1,  1},
  {Family::Cdna,   "16x16x32 f16",        "v_mfma_f32_16x16x32_f16",      4,  4,  4},
  {Family::Cdna,   "32x32x16 f16",        "v_mfma_f32_32x32x16_f16",     16,  4,  4},
  {Family::Cdna,   "16x16x128 f8",        "v_mfma_f32_16x16x128_f8f6f4",  4,  8,  8},
  {Family::Cdna,   "32x32x64 f8",         "v_mfma_f32_32x32x64_f8f6f4",  16,  8,  8},
  {Family::Cdna,   "sparse 16x16x*",      "v_smfmac_f32_16x16x64_f16",    4,  4,  8, 1},
  {Family::Cdna,   "sparse 32x32x*",      "v_smfmac_f32_32x32x32_f16",   16,  4,  8, 1},
  {Family::Rdna3,  "16x16x16 i4",         "v_wmma_i32_16x16x16_iu4",      8,  2,  2},
  {Family::Rdna3,  "16x16x16 *",          "v_wmma_f32_16x16x16_f16",      8,  8,  8},
  {Family::Rdna4,  "16x16x16 f16",        "v_wmma_f32_16x16x16_f16",      8,  4,  4},
  {Family::Rdna4,  "16x16x16 *",          "v_wmma_f32_16x16x16_fp8_fp8",  8,  2,  2},
  {Family::Gfx125, "16x16x32 f16",        "v_wmma_f32_16x16x32_f16",      8,  8,  8},
  {Family::Gfx125, "16x16x64 f8",         "v_wmma_f32_16x16x64_fp8_fp8",  8,  8,  8},
  {Family::Gfx125, "16x16x128 f4",        "v_wmma_f32_16x16x128_f8f6f4",  8,  8,  8, 0,
                   "matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_FP4"},
  {Family::Gfx125, "16x16x128 f6",        "v_wmma_f32_16x16x128_fp8_fp8", 8, 16, 16},
  {Family::Gfx125, "16x16x128 mixed f8",  "v_wmma_f32_16x16x128_f8f6f4",  8, 16, 16},
  {Family::Gfx125, "32x16x128 f4",        "v_wmma_f32_32x16x128_f4",     16, 16,  8},
  {Family::Gfx125, "16x16x64 i8",         "v_wmma_i32_16x16x64_iu8",      8,  8,  8},
  {Family::Gfx125, "sparse 16x16x128 i8", "v_swmmac_i32_16x16x128_iu8",   8,  8, 16, 2},
  {Family::Gfx125, "sparse 16x16x*",      "v_swmmac_f32_16x16x64_f16",    8,  8, 16, 1},
  {Family::Gfx125, "16x16x4 f32",         "v_wmma_f32_16x16x4_f32",       8,  2,  2},
};
// clang-format on

const MatrixOpcode &opcodeOf(const Gpu &G, const MatrixTiming &Row) {
  const auto *Found = find_if(MatrixOpcodes, [&](const MatrixOpcode &O) {
    return O.Isa == G.Isa && O.Row == Row.Shapes.split(',').first;
  });
  if (Found == std::end(MatrixOpcodes))
    reportFatalInternalError("no benchmark has an opcode for " + Row.Shapes);
  return *Found;
}

std::string vgprs(unsigned First, unsigned Count) {
  return formatv("v[{0}:{1}]", First, First + Count - 1);
}

/// The texts that \p Text gives for 0 to \p Count - 1.
std::vector<std::string> several(unsigned Count,
                                 function_ref<std::string(unsigned)> Text) {
  std::vector<std::string> All(Count);
  for (unsigned I = 0; I < Count; ++I)
    All[I] = Text(I);
  return All;
}

std::string add(unsigned Turn) {
  return formatv("v_add_f32 v{0}, v16, v17\n", VectorResults + Turn % 8);
}

std::string adds(unsigned Count) { return join(several(Count, add), ""); }

std::string matrixInstruction(const MatrixOpcode &O, unsigned Turn) {
  const std::string Result =
      vgprs(Accumulators + Turn * O.ResultVgprs, O.ResultVgprs);
  return formatv("{0} {1}, {2}, {3}, {4} {5}\n", O.Mnemonic, Result,
                 vgprs(FactorA, O.AVgprs), vgprs(FactorB, O.BVgprs),
                 O.IndexVgprs ? vgprs(SparseIndex, O.IndexVgprs) : Result,
                 O.Modifiers);
}

std::string waitFor(const Gpu &G, StringRef Counter, StringRef SplitCounter,
                    unsigned Left) {
  return G.HasSplitWaits ? formatv("s_wait_{0} {1}\n", SplitCounter, Left).str()
                         : formatv("s_waitcnt {0}({1})\n", Counter, Left).str();
}
std::string waitForLds(const Gpu &G, unsigned Left) {
  return waitFor(G, "lgkmcnt", "dscnt", Left);
}
std::string waitForLoads(const Gpu &G, unsigned Left) {
  return waitFor(G, "vmcnt", "loadcnt", Left);
}
std::string waitForScalarLoads(const Gpu &G) {
  return waitFor(G, "lgkmcnt", "kmcnt", 0);
}

class Catalogue {
public:
  Catalogue(const Gpu &G, const Device &Dev) : G(G), Dev(Dev) {}

  std::vector<Benchmark> list() && {
    addVectorWork();
    for (const MatrixTiming &Row : G.Matrix)
      addMatrixClass(Row);
    addLds();
    addInterlocks();
    addSynchronisation();
    addMemory();
    return std::move(All);
  }

private:
  bool isCdna() const { return G.Isa == Family::Cdna; }
  bool isRdna() const { return !isCdna() && G.Isa != Family::Gfx125; }
  unsigned accessBytes() const { return WidestAccess * G.WaveSize; }
  unsigned accessesInBurst() const { return BurstBytes / accessBytes(); }

  std::string ldsRead(unsigned Turn) const {
    return formatv("ds_{0}_b32 v{1}, $0\n", isCdna() ? "read" : "load",
                   LoadResults + Turn);
  }

  void addVectorWork() {
    All.push_back({"Independent adds", several(8, add)});
    // Without its hint, a dependent instruction would stall for longer.
    if (G.VectorLatency != 0)
      All.push_back({"Dependent adds",
                     {"s_delay_alu instid0(VALU_DEP_1)\n"
                      "v_add_f32 v24, v24, v17\n"},
                     Freedom{"vector_latency", 0.4, 3}});
    const auto Exponential = [](unsigned Turn) {
      return formatv("v_exp_f32 v{0}, v16\n", VectorResults + Turn).str();
    };
    All.push_back({"Independent exponentials", several(8, Exponential),
                   Freedom{"trans_cycles", 0.25, 4}});
    if (G.TransLatency != 0 && !G.HasTransUseHazard)
      All.push_back({"Dependent exponentials",
                     {"s_delay_alu instid0(TRANS32_DEP_1)\n"
                      "v_exp_f32 v24, v24\n"},
                     Freedom{"trans_latency", 0.4, 2}});
    const auto DoubleAdd = [](unsigned Turn) {
      return "v_add_f64 " + vgprs(VectorResults + 2 * Turn, 2) +
             ", v[16:17], v[18:19]\n";
    };
    All.push_back({"Independent f64 adds", several(8, DoubleAdd),
                   Freedom{"double_cycles", 0.03, 4}});
  }

  void addMatrixClass(const MatrixTiming &Row) {
    constexpr unsigned Turns = 4;
    const MatrixOpcode &O = opcodeOf(G, Row);
    const auto Add = [&](MatrixPattern Pattern, std::vector<std::string> Code) {
      Benchmark &B = All.emplace_back(
          Benchmark{O.Mnemonic.str() + (O.Modifiers.empty() ? "" : " on f4"),
                    std::move(Code)});
      B.Matrix = Pattern;
      B.EndOfVgprs = Accumulators + Turns * O.ResultVgprs;
    };
    const auto WithAdds = [&](unsigned Count) {
      return several(Turns, [&](unsigned Turn) {
        return matrixInstruction(O, Turn) + adds(Count);
      });
    };
    std::string Chained = matrixInstruction(O, 0);
    if (const unsigned States = Row.Hazards.ResultToSameAccumulator)
      Chained += formatv("s_nop {0}\n", States - 1);
    const unsigned Slots =
        popcount(Row.Slots.VectorSlots &
                 maskTrailingOnes<uint64_t>(Row.Slots.Occupancy));
    Add(MatrixPattern::Independent, WithAdds(0));
    Add(MatrixPattern::Chained, {Chained});
    Add(MatrixPattern::Filled, WithAdds(Slots));
    Add(MatrixPattern::Overfilled, WithAdds(OverfillingAdds));
  }

  /// Each wave has a burst in flight while it waits for the one before.
  void addBursts(Benchmark B, unsigned WavesPerSimd, const std::string &After,
                 function_ref<std::string(std::string Data)> Access) {
    B.Turns = several(2, [&](unsigned Turn) {
      std::string Burst;
      for (unsigned I = 0; I < accessesInBurst(); ++I)
        Burst += formatv(
            "{0} offset:{1}\n",
            Access(vgprs(LoadResults + 4 * (Turn * accessesInBurst() + I), 4)),
            I * accessBytes());
      return Burst + After;
    });
    B.WavesPerSimd = WavesPerSimd;
    B.LaneBytes = WidestAccess;
    B.WaveBytes = BurstBytes;
    All.push_back(std::move(B));
  }

  void addLds() {
    All.push_back({"LDS read and wait",
                   {ldsRead(0) + waitForLds(G, 0)},
                   Freedom{"lds_latency", 0.25, 4}});
    const std::string Wait = waitForLds(G, accessesInBurst());
    addBursts({"4 KiB of LDS reads", {}, Freedom{"lds_read_rate", 0.25, 4}}, 2,
              Wait, [&](const std::string &Data) {
                return (isCdna() ? "ds_read_b128 " : "ds_load_b128 ") + Data +
                       ", $0";
              });
    addBursts({"4 KiB of LDS writes", {}, Freedom{"lds_write_rate", 0.25, 4}},
              2, Wait, [&](const std::string &Data) {
                return (isCdna() ? "ds_write_b128 $0, "
                                 : "ds_store_b128 $0, ") +
                       Data;
              });
  }

  void addInterlocks() {
    All.push_back(
        {"Add, then LDS read",
         several(8, [&](unsigned Turn) { return add(Turn) + ldsRead(Turn); }),
         Freedom{"vector_drain", 0, 3}});
    const MatrixOpcode &O = opcodeOf(G, G.Matrix.front());
    const auto AddAfterMatrix = [&](StringRef Name, Freedom Fits,
                                    function_ref<std::string(unsigned)> Next) {
      const auto Pair = [&](unsigned Turn) {
        return matrixInstruction(O, Turn) + Next(Turn);
      };
      All.push_back({Name.str(), several(2, Pair), Fits});
    };
    if (G.MatrixDrain != 0)
      AddAfterMatrix("WMMA, then LDS read", {"matrix_drain", 0, 3},
                     [&](unsigned Turn) { return ldsRead(Turn); });
    if (G.MatrixLatency != 0)
      AddAfterMatrix("WMMA, then add of its result", {"matrix_latency", 0.2, 3},
                     [&](unsigned Turn) {
                       return formatv("v_add_f32 v24, v{0}, v17\n",
                                      Accumulators +
                                          (Turn + 1) * O.ResultVgprs - 1);
                     });
  }

  void addSynchronisation() {
    All.push_back({"Scalar load and wait",
                   {(isCdna() ? "s_load_dword" : "s_load_b32") +
                    (" s62, $1, 0\n" + waitForScalarLoads(G))},
                   Freedom{"scalar_load_latency", 0.25, 8}});
    All.push_back({"Barrier of four waves",
                   {G.HasSplitWaits ? "s_barrier_signal -1\ns_barrier_wait -1\n"
                                    : "s_barrier\n"},
                   Freedom{"barrier_latency", 0, 16}});
    All.back().WavesPerSimd = 1;
  }

  std::string load(const std::string &Data) const {
    return (isCdna() ? "global_load_dwordx4 " : "global_load_b128 ") + Data +
           ", $0, $1";
  }

  /// Moves the offset on while the loads are in flight, and keeps it within the
  /// working set.
  std::string advance(const MemoryUse &Use, unsigned Bytes) const {
    return formatv("{0}{1} $0, {2}, $0\nv_and_b32 $0, {3}, $0\n",
                   G.HasAddressCounter ? "s_wait_xcnt 0\n" : "",
                   isCdna() ? "v_add_u32" : "v_add_nc_u32", Bytes,
                   Use.WorkingSet - 1);
  }

  void addLatency(const Twine &Level, StringRef Constant, MemoryUse Use) {
    Benchmark &B = All.emplace_back(
        Benchmark{("Load from " + Level + " and wait").str(),
                  {load(vgprs(LoadResults, 4)) + "\n" +
                   advance(Use, accessBytes()) + waitForLoads(G, 0)},
                  Freedom{Constant, 0.25, 5}});
    B.LaneBytes = WidestAccess;
    B.Memory = Use;
  }

  void addBandwidth(const Twine &Level, StringRef Constant, MemoryUse Use) {
    constexpr unsigned WavesPerSimd = 4;
    Benchmark B{("4 KiB from " + Level).str(), {}, Freedom{Constant, 0.2, 4}};
    B.Memory = Use;
    addBursts(std::move(B), WavesPerSimd,
              advance(Use, BurstBytes * WavesPerSimd * SimdsPerGroup) +
                  waitForLoads(G, accessesInBurst()),
              [&](const std::string &Data) { return load(Data); });
  }

  /// On RDNA the model's three conditions are the first cache, L2 and DRAM.
  /// Elsewhere `cached` is L2, and `typical` is no level of its own.
  void addMemory() {
    constexpr uint64_t KiB = 1024, GiB = uint64_t{1} << 30;
    const MemoryUse First{8 * KiB, false, &Gpu::CachedMemory};
    const MemoryUse Second{
        bit_floor<uint64_t>(Dev.L2Bytes > 0 ? std::max(Dev.L2Bytes / 2, 1 << 16)
                                            : 1 << 20),
        false, isRdna() ? &Gpu::Memory : &Gpu::CachedMemory};
    // One wave has to pass through this several times in a launch. It is still
    // more than the caches before L2 hold.
    MemoryUse SecondForOneWave = Second;
    SecondForOneWave.WorkingSet = std::min(Second.WorkingSet, 512 * KiB);
    // That is eight times the largest last cache of each kind of GPU.
    const MemoryUse Dram{isRdna() ? GiB : 2 * GiB, true, &Gpu::HbmMemory};

    if (isRdna()) {
      addBandwidth("the first cache", "cached_memory_bandwidth", First);
      addLatency("the first cache", "cached_memory_latency", First);
      addBandwidth("L2", "memory_bandwidth", Second);
      addLatency("L2", "memory_latency", SecondForOneWave);
    } else {
      addBandwidth("the first cache", "memory_rate", First);
      addBandwidth("L2", "cached_memory_bandwidth", Second);
      addLatency("L2", "cached_memory_latency", SecondForOneWave);
      // CDNA's figure is fitted to whole GEMMs, whose loads also queue.
      All.back().IsLowerBound = isCdna();
    }
    addBandwidth("DRAM", "hbm_memory_bandwidth", Dram);
    addLatency("DRAM",
               G.HbmMemory.IdleLatency != 0 ? "hbm_idle_latency"
                                            : "hbm_memory_latency",
               Dram);
  }

  const Gpu &G;
  const Device &Dev;
  std::vector<Benchmark> All;
};

} // namespace

std::vector<Benchmark> benchmarksFor(const Gpu &G, const Device &Dev) {
  return Catalogue(G, Dev).list();
}

std::string drainingCode(const Gpu &G) {
  const StringRef Padding = G.HasVectorOnlyWaitStates ? "v_nop\n" : "s_nop 0\n";
  return waitForLoads(G, 0) + waitForLds(G, 0) + waitForScalarLoads(G) +
         join(std::vector(MaxWaitStates, Padding), "") +
         (G.HasTransUseHazard ? "s_waitcnt_depctr 0xfff\n" : "");
}

} // namespace coexec::tune
