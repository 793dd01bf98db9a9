//===- Experiment.cpp - Carries out a job on a GPU ------------------------===//
//
// Clocks and temperature drift, so each round times every contender, and the
// rounds go through all their orders. The control is the baseline loaded a
// second time: whatever sets it apart is not the compiler's doing.
//
//===----------------------------------------------------------------------===//

#include "coexec/Tune/Experiment.h"
#include "coexec/Tune/Buffers.h"
#include "llvm/ADT/Sequence.h"
#include <algorithm>
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr double WarmUpMicroseconds = 200000;
constexpr double BatchMicroseconds = 2000;
constexpr double MaxBatch = 1000;

/// Puts \p Context before the reason, and keeps the outcome.
Error explain(const Twine &Context, Error Failure) {
  return handleErrors(
      std::move(Failure),
      [&](const JobFailure &F) {
        return make_error<JobFailure>(F.End, Context + ": " + F.Detail);
      },
      [&](const ErrorInfoBase &Other) {
        return createStringError(Context + ": " + Other.message());
      });
}

class Experiment {
public:
  Experiment(GpuSession &Gpu, const Job &J)
      : Gpu(Gpu), J(J), Memory(Gpu, J.Launch) {}

  Error compare(Reply &Samples) {
    if (Error E = prepare(Samples))
      return E;
    if (Error E = warmUp())
      return E;
    if (Error E = sampleRounds())
      return E;
    // Again, for a race or stray write that only some launches show.
    return Memory.verify(Contenders.back().Kernel);
  }

  Error profile(Reply &Samples) {
    Expected<ProfilerControl> Profiler = ProfilerControl::load();
    if (!Profiler)
      return Profiler.takeError();
    if (Error E = prepare(Samples))
      return E;
    Contenders = {{Contenders.back().Kernel, &Samples.Candidate}};
    if (Error E = warmUp())
      return E;
    Profiler->resume();
    Error Failure = sampleRounds();
    Profiler->pause();
    return Failure;
  }

private:
  struct Contender {
    hip::Function Kernel;
    std::vector<double> *Samples;
  };

  Error enter(const Program &Code, std::vector<double> &Samples) {
    Expected<hip::Function> Kernel = Gpu.load(Code);
    if (!Kernel)
      return Kernel.takeError();
    Contenders.push_back({*Kernel, &Samples});
    return Contenders.size() == 1 ? Memory.record(*Kernel)
                                  : Memory.verify(*Kernel);
  }

  Error enterBaseline(Reply &Samples) {
    if (Error E = explain("the baseline", enter(J.Baseline, Samples.Baseline)))
      return E;
    return explain("a second run of the baseline",
                   enter(J.Baseline, Samples.Control));
  }

  Error prepare(Reply &Samples) {
    if (Error E = Gpu.open(J.Launch))
      return E;
    if (Error E = Memory.create())
      return E;
    if (!J.Candidate)
      return enterBaseline(Samples);
    if (Error E = enterBaseline(Samples)) // No fault of the candidate's.
      return createStringError(toString(std::move(E)));
    return enter(*J.Candidate, Samples.Candidate);
  }

  /// Brings the clocks up under all contenders alike, and sizes the batch.
  Error warmUp() {
    constexpr unsigned MinPasses = 2, MaxPasses = 200;
    double Spent = 0;
    for (unsigned Pass = 0;
         Pass < MinPasses || (Pass < MaxPasses && Spent < WarmUpMicroseconds);
         ++Pass) {
      double Slowest = 0;
      for (const Contender &C : Contenders) {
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

  Error sample(const Contender &C) {
    constexpr unsigned Attempts = 8;
    const unsigned Launches = J.How.Timed == Mode::Latency ? 1 : Batch;
    for (unsigned Attempt = 0; Attempt < Attempts; ++Attempt) {
      Expected<double> Time = Gpu.time(C.Kernel, Launches, J.How.Cold);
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
    auto Order = to_vector(seq(Contenders.size()));
    for (uint64_t Round = 0; Round < J.How.Rounds; ++Round) {
      for (const size_t I : Order)
        if (Error E = sample(Contenders[I]))
          return E;
      std::next_permutation(Order.begin(), Order.end());
    }
    return Error::success();
  }

  GpuSession &Gpu;
  const Job &J;
  Buffers Memory;
  std::vector<Contender> Contenders;
  unsigned Batch = 1;
};

using Procedure = Error (Experiment::*)(Reply &);

Error attempt(const HipRuntime &Hip, int DeviceIndex, const Job &J,
              const BusySignal &Signal, Procedure Steps, Reply &Samples) {
  Expected<Device> Where = Hip.describe(DeviceIndex);
  if (!Where)
    return Where.takeError();
  if (Where->gpu() != J.Gpu)
    return createStringError("the job is for " + J.Gpu + ", but device " +
                             Twine(DeviceIndex) + " is a " + Where->gpu());
  if (Error E = Hip.check(Hip.SetDevice(DeviceIndex), "choosing the device"))
    return E;
  GpuSession Gpu(Hip, *Where, Signal);
  if (Error E = (Experiment(Gpu, J).*Steps)(Samples))
    return E;
  Gpu.close();
  return Error::success();
}

Reply perform(const HipRuntime &Hip, int DeviceIndex, const Job &J,
              const BusySignal &Signal, Procedure Steps) {
  Reply Answer;
  handleAllErrors(
      attempt(Hip, DeviceIndex, J, Signal, Steps, Answer),
      [&](const JobFailure &F) { Answer = {F.End, F.Detail}; },
      [&](const ErrorInfoBase &Other) {
        Answer = {Outcome::NotRun, Other.message()};
      });
  return Answer;
}

} // namespace

Reply runJob(const HipRuntime &Hip, int DeviceIndex, const Job &J,
             const BusySignal &Signal) {
  return perform(Hip, DeviceIndex, J, Signal, &Experiment::compare);
}

Reply profileJob(const HipRuntime &Hip, int DeviceIndex, const Job &J) {
  return perform(Hip, DeviceIndex, J, [](bool) {}, &Experiment::profile);
}

} // namespace coexec::tune
