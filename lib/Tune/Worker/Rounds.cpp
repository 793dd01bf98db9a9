//===- Rounds.cpp - The order in which builds are timed -------------------===//

#include "coexec/Tune/Worker/Rounds.h"
#include "llvm/ADT/Sequence.h"
#include <algorithm>
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

/// An estimate of how long an idle GPU takes to raise its clocks.
constexpr double WarmUpMicroseconds = 200000;
/// A throughput sample this long dwarfs the microseconds that its events cost.
constexpr double BatchMicroseconds = 2000;
/// Bounds the batch where HIP reports an implausibly short time.
constexpr double MaxBatch = 1000;

} // namespace

// Twice the largest cache. HIP reports only the L2, but MI300 and MI350 have a
// 256 MiB cache behind it, and RDNA up to 128 MiB. Only GPUs up to gfx90a are
// known to have none.
uint64_t flushBytes(StringRef Gpu, int L2Bytes) {
  const uint64_t Mebibytes = Gpu.starts_with("gfx90") ? 16 : 256;
  return 2 * std::max<uint64_t>(Mebibytes << 20, std::max(L2Bytes, 0));
}

double Rounds::warmUp() {
  // The first pass only finds the batch size. The limit ends the warm-up if
  // HIP keeps reporting no time.
  constexpr unsigned MinPasses = 2, MaxPasses = 200;
  double Spent = 0;
  double Slowest = 0;
  for (unsigned Pass = 0;
       Pass < MinPasses || (Pass < MaxPasses && Spent < WarmUpMicroseconds);
       ++Pass) {
    Slowest = 0;
    for (const size_t Build : seq(Builds)) {
      const double Taken = Time(Build, Batch, /*Cold=*/false);
      Slowest = std::max(Slowest, Taken);
      Spent += Taken * Batch;
    }
    if (Slowest > 0 && MayBatch)
      Batch = std::min(std::ceil(BatchMicroseconds / Slowest), MaxBatch);
  }
  return Slowest;
}

bool Rounds::sampleOnce(size_t Build, std::vector<double> &List) {
  // HIP sometimes reports 0 or less. Eight in a row is not chance.
  constexpr unsigned Attempts = 8;
  const unsigned Launches = Method.Mode == TimingMode::Latency ? 1 : Batch;
  for (unsigned Attempt = 0; Attempt < Attempts; ++Attempt) {
    const double Taken = Time(Build, Launches, Method.Cold);
    if (Taken > 0 && std::isfinite(Taken)) {
      List.push_back(Taken);
      return true;
    }
  }
  return false;
}

bool Rounds::sample(ArrayRef<std::vector<double> *> Lists) {
  COEXEC_ASSERT(Lists.size() == Builds, "each build needs a list");
  auto Order = to_vector(seq(Builds));
  for (uint64_t Round = 0; Round < Method.Rounds; ++Round) {
    for (const size_t Build : Order)
      if (!sampleOnce(Build, *Lists[Build]))
        return false;
    std::next_permutation(Order.begin(), Order.end());
  }
  return true;
}

} // namespace coexec::tune
