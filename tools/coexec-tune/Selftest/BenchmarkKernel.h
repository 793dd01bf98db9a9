//===- BenchmarkKernel.h - Times a pattern, and models it -------*- C++ -*-===//
//
// A benchmark's kernel has two loops with the same trips, and reads the
// shader's clock counter around each:
//
//   for each sample:
//     barrier, clock, a loop of N copies of the pattern,  barrier, clock
//     barrier, clock, a loop of 2N copies of the pattern, barrier, clock
//
// The difference is the time of N copies in each trip. The launch, the counter,
// the loop's branch and the filling of queues all cancel. The model's figure is
// the same difference, for the two loops as they are in the code object.
//
// The loops are inline assembly, so that nothing reorders them. The rest is IR,
// so that LLVM writes what differs from one GPU to the next.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TOOLS_TUNE_SELFTEST_BENCHMARKKERNEL_H
#define COEXEC_TOOLS_TUNE_SELFTEST_BENCHMARKKERNEL_H

#include "Benchmarks.h"
#include "coexec/Code/HotPath.h"
#include "coexec/Code/Kernel.h"
#include "coexec/Tune/Run/Statistics.h"

namespace coexec::tune {

/// A module with a kernel for each of \p All.
std::string benchmarkModule(const Gpu &G, llvm::ArrayRef<Benchmark> All);

/// The symbol of the kernel of the benchmark at \p Index.
std::string benchmarkSymbol(size_t Index);

/// Its figures are the SIMD's clocks for one copy of the pattern in one wave.
class BenchmarkKernel {
public:
  BenchmarkKernel(const Benchmark &B, const Kernel &Code);

  double clocksUnder(const Gpu &G) const;

  /// It is not yet bound to the code object.
  Dispatch launchOn(const Device &Dev) const;

  /// Reads the output of that launch. Fails with a phrase that says why the
  /// samples cannot be trusted.
  llvm::Expected<Estimate> readClocks(llvm::StringRef Output) const;

private:
  double clocksOfTrip(const HotPath &Loop, const Gpu &G) const;

  const Benchmark &B;
  const Kernel &Code;
  std::vector<HotPath> Loops; ///< The short one, and the long one.
  unsigned Trips = 0;
};

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_SELFTEST_BENCHMARKKERNEL_H
