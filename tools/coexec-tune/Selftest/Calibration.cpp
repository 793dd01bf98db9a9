//===- Calibration.cpp - Fits the model to microbenchmarks ----------------===//

#include "Calibration.h"
#include "../Options.h"
#include "BenchmarkKernel.h"
#include "Build.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Tune/Compile/Signature.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

/// A figure that is within this share of the measurement stays as it is.
constexpr double Agreement = 0.03;
/// How far past the end of a constant's range a measurement may lie. Files hold
/// whole numbers, and DRAM gives a small GPU's SIMD about one byte a cycle.
constexpr double RangeSlack = 1.25;
/// The factor by which the documented rates may be off, in the median, before
/// we doubt that the counter counts the shader's clocks.
constexpr double MaxClockError = 1.15;
/// A GPU that fails so often in a row will fail the rest too, and each hang
/// costs the whole timeout.
constexpr unsigned MaxFaultsInARow = 2 * MatrixPatternCount;

/// Returns whether the launch itself went well.
bool measure(const BenchmarkKernel &Timed, Job J, const KernelMetadata &Kernel,
             const Device &Dev, WorkerClient &Worker, BenchmarkResult &Result) {
  J.Launch = cantFail(bindArguments(Kernel, Timed.launchOn(Dev)));
  J.Timing.Cold = Result.Of.Memory && Result.Of.Memory->MustMiss;
  const JobReply Reply = Worker.run(J);
  if (Reply.Status != JobStatus::Ok) {
    Result.Failure = nameOf(Reply.Status);
    warn(Result.Of.Name + ": " + Result.Failure + ": " + Reply.Detail);
    return false;
  }
  if (Error E = Timed.readClocks(fromHex(Reply.Output.value_or("")))
                    .moveInto(Result.Measured)) {
    Result.Failure = toString(std::move(E));
    warn(Result.Of.Name + ": " + Result.Failure);
  }
  return true;
}

/// The issue of vector and matrix instructions is documented, so it shows
/// whether the counter has the unit that we assume.
std::string checkClock(ArrayRef<BenchmarkResult> Results) {
  std::vector<double> Ratios;
  for (const BenchmarkResult &R : Results)
    if (R.Measured && !R.Of.Fits &&
        (!R.Of.Matrix || R.Of.Matrix == MatrixPattern::Independent))
      Ratios.push_back(R.Measured->Median / R.Modelled);
  if (Ratios.empty())
    return "no documented rate could be measured, so the clock counter is "
           "unchecked";
  const double Ratio = medianOf(Ratios).Median;
  if (Ratio < MaxClockError && Ratio > 1 / MaxClockError)
    return "";
  return formatv("documented rates take {0:f2} times their clocks, so the "
                 "counter is not the shader's clock, or the GPU is shared",
                 Ratio);
}

/// Empty if some value of the constant's range gives the measured clocks.
std::string findImplausibility(const BenchmarkKernel &Timed,
                               const BenchmarkResult &Result, Gpu G) {
  const ModelConstant &C = modelConstant(Result.Of.Fits->Name);
  const auto ClocksWith = [&](int Value) {
    C.set(G, Value);
    return Timed.clocksUnder(G);
  };
  const auto [Least, Most] = Result.Of.Fits->rangeOn(G);
  const auto [Fastest, Slowest] =
      std::minmax({ClocksWith(Least), ClocksWith(Most)});
  const double Measured = Result.Measured->Median;
  if (Measured * RangeSlack >= Fastest && Measured <= Slowest * RangeSlack)
    return "";
  return formatv("implausible, since no {0} from {1} to {2} gives it", C.Name,
                 Least, Most);
}

void fit(const BenchmarkKernel &Timed, BenchmarkResult &Result, Gpu &Fitted) {
  if (!Result.Of.Fits || !Result.differs())
    return;
  const double Measured = Result.Measured->Median;
  if (Result.Of.IsLowerBound && Measured < Result.Modelled)
    return;
  Result.Failure = findImplausibility(Timed, Result, Fitted);
  if (!Result.Failure.empty())
    return warn(Result.Of.Name + ": " + Result.Failure);
  Fitted = searchConstants(Fitted, *Result.Of.Fits, [&](const Gpu &G) {
    return std::abs(Timed.clocksUnder(G) / Measured - 1);
  });
}

bool isMeasured(const Calibration &Done, StringRef Constant) {
  return any_of(Done.Results, [&](const BenchmarkResult &R) {
    return R.Of.Fits && R.Of.Fits->Name == Constant;
  });
}

/// The model keeps the other two conditions on either side of `typical`, so
/// that one has to give way for what was measured to count.
void keepTypicalBetween(Gpu &G) {
  MemoryTiming &Typical = G.Memory;
  Typical.Latency = std::max(std::min(Typical.Latency, G.HbmMemory.Latency),
                             G.CachedMemory.Latency);
  Typical.Bandwidth =
      std::min(std::max(Typical.Bandwidth, G.HbmMemory.Bandwidth),
               G.CachedMemory.Bandwidth);
}

} // namespace

bool BenchmarkResult::differs() const {
  return Measured && (Modelled < Measured->Low * (1 - Agreement) ||
                      Modelled > Measured->High * (1 + Agreement));
}

Calibration calibrate(const Gpu &G, const Device &Dev, WorkerClient &Worker) {
  const std::vector<Benchmark> All = benchmarksFor(G, Dev);
  Expected<Build> Built = buildVerified(benchmarkModule(G, All), G);
  if (!Built) {
    warn("the microbenchmarks: " + toString(Built.takeError()));
    return {{}, {}, "the microbenchmarks did not compile"};
  }
  Job J;
  J.Gpu = G.Name;
  J.ReadsBack = true;
  J.Baseline = {"the microbenchmarks", Built->Image};
  const std::vector<KernelMetadata> Signatures =
      cantFail(readSignatures(Built->Image));

  Calibration Done;
  std::vector<BenchmarkKernel> Kernels;
  unsigned FaultsInARow = 0;
  for (const auto &[Index, B] : enumerate(All)) {
    const std::string Symbol = benchmarkSymbol(Index);
    const BenchmarkKernel &Timed =
        Kernels.emplace_back(B, *find_if(Built->Kernels, [&](const Kernel &K) {
                               return K.Name == Symbol;
                             }));
    const KernelMetadata &Signature =
        *find_if(Signatures,
                 [&](const KernelMetadata &K) { return K.Symbol == Symbol; });
    BenchmarkResult &Result =
        Done.Results.emplace_back(BenchmarkResult{B, Timed.clocksUnder(G)});
    if (FaultsInARow == MaxFaultsInARow)
      Result.Failure = "skipped";
    else if (measure(Timed, J, Signature, Dev, Worker, Result))
      FaultsInARow = 0;
    else
      ++FaultsInARow;
  }

  Done.Failure = checkClock(Done.Results);
  if (!Done.Failure.empty()) {
    warn(Done.Failure);
    return Done;
  }
  Done.Fitted = G;
  for (const auto &[Timed, Result] : zip_equal(Kernels, Done.Results))
    fit(Timed, Result, *Done.Fitted);
  if (!isMeasured(Done, "memory_latency"))
    keepTypicalBetween(*Done.Fitted);
  return Done;
}

bool isCalibrated(const Calibration &Done, StringRef Constant) {
  return Constant == "memory_latency" || Constant == "memory_bandwidth" ||
         isMeasured(Done, Constant);
}

} // namespace coexec::tune
