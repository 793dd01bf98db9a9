//===- Experiment.cpp - Checks and times a job on a GPU -------------------===//

#include "coexec/Tune/Worker/Experiment.h"
#include "coexec/Tune/Worker/Buffers.h"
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

class Experiment {
public:
  Experiment(GpuSession &Gpu, const Job &J)
      : Gpu(Gpu), J(J), Data(Gpu, J.Launch) {}

  JobReply compare() {
    prepare();
    warmUp();
    sampleRounds();
    // Again, for a race or stray write that only some launches show.
    Data.verify(Variants.back().Kernel);
    return Samples;
  }

  JobReply profile() {
    ProfilerControl Profiler;
    if (Error E = ProfilerControl::load().moveInto(Profiler))
      Gpu.fail(JobStatus::NotRun, toString(std::move(E)));
    prepare();
    Variants = {{Variants.back().Kernel, &Samples.Candidate}};
    warmUp();
    if (Gpu.isOk()) {
      Profiler.resume();
      sampleRounds();
      Profiler.pause();
    }
    return Samples;
  }

private:
  struct Variant {
    hip::Function Kernel;
    std::vector<double> *Samples;
  };

  void addVariant(const KernelImage &Code, std::vector<double> &Times) {
    Variants.push_back({Gpu.load(Code), &Times});
    if (Variants.size() == 1)
      Data.record(Variants.back().Kernel);
    else
      Data.verify(Variants.back().Kernel);
  }

  void addBaseline(const std::string &Role, std::vector<double> &Times) {
    const bool WasOk = Gpu.isOk();
    addVariant(J.Baseline, Times);
    // A failing baseline must not disqualify the candidate.
    if (WasOk && !Gpu.isOk())
      Gpu.Failure = {J.Candidate ? JobStatus::NotRun : Gpu.Failure.Status,
                     Role + ": " + Gpu.Failure.Detail};
  }

  void prepare() {
    Data.create();
    addBaseline("the baseline", Samples.Baseline);
    addBaseline("a second run of the baseline", Samples.Control);
    if (J.Candidate)
      addVariant(*J.Candidate, Samples.Candidate);
  }

  /// Brings the clocks up under all variants alike, and sizes the batch.
  void warmUp() {
    // The first pass only finds the batch size. The limit ends the warm-up if
    // HIP keeps reporting no time.
    constexpr unsigned MinPasses = 2, MaxPasses = 200;
    double Spent = 0;
    for (unsigned Pass = 0;
         Pass < MinPasses || (Pass < MaxPasses && Spent < WarmUpMicroseconds);
         ++Pass) {
      double Slowest = 0;
      for (const Variant &C : Variants) {
        const double Time = Gpu.time(C.Kernel, Batch, /*Cold=*/false);
        Slowest = std::max(Slowest, Time);
        Spent += Time * Batch;
      }
      if (Slowest > 0)
        Batch = std::min(std::ceil(BatchMicroseconds / Slowest), MaxBatch);
    }
  }

  void sample(const Variant &C) {
    // HIP sometimes reports 0 or less. Eight in a row is not chance.
    constexpr unsigned Attempts = 8;
    const unsigned Launches = J.Timing.Mode == TimingMode::Latency ? 1 : Batch;
    for (unsigned Attempt = 0; Attempt < Attempts; ++Attempt) {
      const double Time = Gpu.time(C.Kernel, Launches, J.Timing.Cold);
      if (Time > 0 && std::isfinite(Time))
        return C.Samples->push_back(Time);
    }
    Gpu.fail(JobStatus::NotRun, "the kernel is too short for HIP's events; use "
                                "a larger size, or --mode throughput");
  }

  void sampleRounds() {
    auto Order = to_vector(seq(Variants.size()));
    for (uint64_t Round = 0; Round < J.Timing.Rounds; ++Round) {
      for (const size_t I : Order)
        sample(Variants[I]);
      std::next_permutation(Order.begin(), Order.end());
    }
  }

  GpuSession &Gpu;
  const Job &J;
  JobReply Samples;
  Buffers Data;
  std::vector<Variant> Variants;
  unsigned Batch = 1;
};

} // namespace

JobReply runJob(const HipRuntime &Hip, int DeviceIndex, const Job &J,
                const BusySignal &Signal, Procedure Steps) {
  GpuSession Gpu(Hip, J.Launch, Signal);
  Gpu.open(DeviceIndex, J.Gpu);
  Experiment Trial(Gpu, J);
  const JobReply Samples =
      Steps == Procedure::Compare ? Trial.compare() : Trial.profile();
  Gpu.close();
  return Gpu.isOk() ? Samples : Gpu.Failure;
}

} // namespace coexec::tune
