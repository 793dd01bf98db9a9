//===- Experiment.cpp - Checks and times a job on a GPU -------------------===//

#include "coexec/Tune/Worker/Experiment.h"
#include "coexec/Model/Targets.h"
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

/// Puts \p Context before the reason, and keeps the status.
Error withContext(const Twine &Context, Error Failure) {
  return handleErrors(
      std::move(Failure),
      [&](const JobFailure &F) {
        return make_error<JobFailure>(F.Status, Context + ": " + F.Detail);
      },
      [&](const ErrorInfoBase &Other) {
        return createStringError(Context + ": " + Other.message());
      });
}

class Experiment {
public:
  Experiment(GpuSession &Gpu, const Job &J, JobReply &Samples)
      : Gpu(Gpu), J(J), Samples(Samples), Data(Gpu, J.Launch) {}

  Error compare() {
    if (Error E = prepare())
      return E;
    if (Error E = warmUp())
      return E;
    if (Error E = sampleRounds())
      return E;
    // Again, for a race or stray write that only some launches show.
    return Data.verify(Variants.back().Kernel);
  }

  Error profile() {
    Expected<ProfilerControl> Profiler = ProfilerControl::load();
    if (!Profiler)
      return Profiler.takeError();
    if (Error E = prepare())
      return E;
    Variants = {{Variants.back().Kernel, &Samples.Candidate}};
    if (Error E = warmUp())
      return E;
    Profiler->resume();
    Error Failure = sampleRounds();
    Profiler->pause();
    return Failure;
  }

private:
  struct Variant {
    hip::Function Kernel;
    std::vector<double> *Samples;
  };

  Error addVariant(const KernelImage &Code, std::vector<double> &Times) {
    Expected<hip::Function> Kernel = Gpu.load(Code);
    if (!Kernel)
      return Kernel.takeError();
    Variants.push_back({*Kernel, &Times});
    return Variants.size() == 1 ? Data.record(*Kernel) : Data.verify(*Kernel);
  }

  Error addBaseline() {
    if (Error E = withContext("the baseline",
                              addVariant(J.Baseline, Samples.Baseline)))
      return E;
    return withContext("a second run of the baseline",
                       addVariant(J.Baseline, Samples.Control));
  }

  Error prepare() {
    if (Error E = Gpu.open(J.Launch))
      return E;
    if (Error E = Data.create())
      return E;
    if (!J.Candidate)
      return addBaseline();
    // Drop the status, so that a failing baseline does not disqualify the
    // candidate.
    if (Error E = addBaseline())
      return createStringError(toString(std::move(E)));
    return addVariant(*J.Candidate, Samples.Candidate);
  }

  /// Brings the clocks up under all variants alike, and sizes the batch.
  Error warmUp() {
    // The first pass only finds the batch size. The limit ends the warm-up if
    // HIP keeps reporting no time.
    constexpr unsigned MinPasses = 2, MaxPasses = 200;
    double Spent = 0;
    for (unsigned Pass = 0;
         Pass < MinPasses || (Pass < MaxPasses && Spent < WarmUpMicroseconds);
         ++Pass) {
      double Slowest = 0;
      for (const Variant &C : Variants) {
        Expected<double> Time = Gpu.time(C.Kernel, Batch, /*Cold=*/false);
        if (!Time)
          return Time.takeError();
        Slowest = std::max(Slowest, *Time);
        Spent += *Time * Batch;
      }
      if (Slowest > 0)
        Batch = std::min(std::ceil(BatchMicroseconds / Slowest), MaxBatch);
    }
    return Error::success();
  }

  Error sample(const Variant &C) {
    // HIP sometimes reports 0 or less. Eight in a row is not chance.
    constexpr unsigned Attempts = 8;
    const unsigned Launches = J.Timing.Mode == TimingMode::Latency ? 1 : Batch;
    for (unsigned Attempt = 0; Attempt < Attempts; ++Attempt) {
      Expected<double> Time = Gpu.time(C.Kernel, Launches, J.Timing.Cold);
      if (!Time)
        return Time.takeError();
      if (*Time > 0 && std::isfinite(*Time)) {
        C.Samples->push_back(*Time);
        return Error::success();
      }
    }
    return createStringError("the kernel is too short for HIP's events; use "
                             "a larger size, or --mode throughput");
  }

  Error sampleRounds() {
    auto Order = to_vector(seq(Variants.size()));
    for (uint64_t Round = 0; Round < J.Timing.Rounds; ++Round) {
      for (const size_t I : Order)
        if (Error E = sample(Variants[I]))
          return E;
      std::next_permutation(Order.begin(), Order.end());
    }
    return Error::success();
  }

  GpuSession &Gpu;
  const Job &J;
  JobReply &Samples;
  Buffers Data;
  std::vector<Variant> Variants;
  unsigned Batch = 1;
};

Error runOnDevice(const HipRuntime &Hip, int DeviceIndex, const Job &J,
                  const BusySignal &Signal, Procedure Steps,
                  JobReply &Samples) {
  Expected<Device> Dev = Hip.describe(DeviceIndex);
  if (!Dev)
    return Dev.takeError();
  if (!runsOn(J.Gpu, Dev->Target))
    return createStringError("the job is for " + J.Gpu + ", but device " +
                             Twine(DeviceIndex) + " is a " + Dev->gpu());
  if (Error E = Hip.check(Hip.SetDevice(DeviceIndex), "choosing the device"))
    return E;
  GpuSession Gpu(Hip, *Dev, Signal);
  Experiment Trial(Gpu, J, Samples);
  if (Error E = Steps == Procedure::Compare ? Trial.compare() : Trial.profile())
    return E;
  Gpu.close();
  return Error::success();
}

} // namespace

JobReply runJob(const HipRuntime &Hip, int DeviceIndex, const Job &J,
                const BusySignal &Signal, Procedure Steps) {
  JobReply Reply;
  handleAllErrors(
      runOnDevice(Hip, DeviceIndex, J, Signal, Steps, Reply),
      [&](const JobFailure &F) { Reply = {F.Status, F.Detail}; },
      [&](const ErrorInfoBase &Other) {
        Reply = {JobStatus::NotRun, Other.message()};
      });
  return Reply;
}

} // namespace coexec::tune
