//===- Benchmarks.h - Patterns that each expose one figure ------*- C++ -*-===//
//
// A benchmark is a few instructions whose time, when they are repeated, depends
// on one figure of the model. For the latency of LDS on CDNA it is:
//
//   ds_read_b32 v32, OFFSET
//   s_waitcnt lgkmcnt(0)
//
// BenchmarkKernel.h says how a pattern is timed.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TOOLS_TUNE_SELFTEST_BENCHMARKS_H
#define COEXEC_TOOLS_TUNE_SELFTEST_BENCHMARKS_H

#include "coexec/Analyze/ConstantSearch.h"
#include "coexec/Tune/Worker/Job.h"

namespace coexec::tune {

/// The SIMDs that share an LDS and a first cache. HIP calls them a compute unit
/// on CDNA, and counts them as one on RDNA too.
constexpr unsigned SimdsPerGroup = 4;

/// A pattern may use the VGPRs from this one to Benchmark::EndOfVgprs.
constexpr unsigned FirstVgpr = 16;

/// The patterns that each class of matrix instruction has, in their order.
enum class MatrixPattern : uint8_t {
  Independent,
  Chained, ///< Each accumulates into the result of the one before.
  Filled, ///< With as many vector instructions as the model says that it hides.
  Overfilled ///< With OverfillingAdds of them.
};
constexpr unsigned MatrixPatternCount = 4;
/// More than any matrix instruction can hide.
constexpr unsigned OverfillingAdds = 24;

/// What a benchmark of global memory reads, and how the model times that.
struct MemoryUse {
  uint64_t WorkingSet = 0; ///< Bytes, and a power of two.
  bool MustMiss = false;   ///< No cache may hold it from an earlier launch.
  MemoryTiming Gpu::*Condition = &Gpu::Memory;
};

struct Benchmark {
  bool isOneWave() const { return WavesPerSimd == 0; }
  bool fillsGpu() const { return Memory && !isOneWave(); }
  unsigned wavesPerGroup() const {
    return isOneWave() ? 1 : WavesPerSimd * SimdsPerGroup;
  }

  std::string Name;
  /// The copies of the pattern take these turns, which differ in registers. In
  /// them, $0 is the lane's offset into LDS or memory, and $1 the memory's
  /// base.
  std::vector<std::string> Turns;
  /// The constant that it measures. Without one, the model's figure is fixed.
  std::optional<Freedom> Fits = {};
  /// It is the least that the constant can be, rather than its value.
  bool IsLowerBound = false;
  unsigned WavesPerSimd = 0; ///< 0 for one wave alone.
  unsigned LaneBytes = 4;    ///< Between the offsets of two lanes.
  unsigned WaveBytes = 0;    ///< Between those of two waves.
  std::optional<MemoryUse> Memory = {};
  std::optional<MatrixPattern> Matrix = {};
  unsigned EndOfVgprs = 96;
};

/// The first is the issue of vector instructions. None depends on a constant
/// that a later one measures.
std::vector<Benchmark> benchmarksFor(const Gpu &G, const Device &Dev);

/// Assembly after which no instruction is in flight, and no hazard is left.
std::string drainingCode(const Gpu &G);

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_SELFTEST_BENCHMARKS_H
