//===- Experiment.cpp - Checks and times a job on a GPU -------------------===//

#include "coexec/Tune/Worker/Experiment.h"
#include "coexec/Tune/Worker/Buffers.h"
#include "coexec/Tune/Worker/RestoredMemory.h"
#include "coexec/Tune/Worker/Rounds.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace coexec::tune {
namespace {

std::unique_ptr<LaunchMemory> memoryFor(GpuSession &Gpu,
                                        const Dispatch &Launch) {
  if (Launch.Recorded)
    return std::make_unique<RestoredMemory>(Gpu, *Launch.Recorded);
  return std::make_unique<Buffers>(Gpu, Launch);
}

class Experiment {
public:
  Experiment(GpuSession &Gpu, const Job &J)
      : Gpu(Gpu), J(J), Data(memoryFor(Gpu, J.Launch)) {}

  JobReply compare() {
    prepare();
    takeSamples();
    // Again, for a race or stray write that only some launches show.
    Data->verify(Variants.back().Kernel);
    Samples.Uncompared = Data->uncompared();
    return Samples;
  }

  JobReply profile() {
    ProfilerControl Profiler;
    if (Error E = ProfilerControl::load().moveInto(Profiler))
      Gpu.fail(JobStatus::NotRun, toString(std::move(E)));
    prepare();
    Variants = {{Variants.back().Kernel, &Samples.Candidate}};
    takeSamples();
    // A thread trace of more launches would overflow its buffer.
    Data->reset(Variants.back().Kernel);
    if (Gpu.isOk()) {
      Profiler.resume();
      Gpu.time(Variants.back().Kernel, 1, /*Cold=*/false);
      Profiler.pause();
    }
    return Samples;
  }

private:
  struct Variant {
    hip::Function Kernel;
    std::vector<double> *Samples;
  };

  /// A failing baseline must not disqualify the candidate.
  void onBaseline(const std::string &Role, function_ref<void()> Step) {
    const bool WasOk = Gpu.isOk();
    Step();
    if (WasOk && !Gpu.isOk())
      Gpu.Failure = {J.Candidate ? JobStatus::NotRun : Gpu.Failure.Status,
                     Role + ": " + Gpu.Failure.Detail};
  }

  void prepare() {
    Data->create();
    if (J.Timing.Cold)
      Gpu.allocateFlushBuffer();
    // All are loaded first, since the runs may fill the GPU with saved copies.
    onBaseline("the baseline", [&] {
      for (std::vector<double> *Times : {&Samples.Baseline, &Samples.Control})
        Variants.push_back({Gpu.load(J.Baseline), Times});
    });
    if (J.Candidate)
      Variants.push_back({Gpu.load(*J.Candidate), &Samples.Candidate});
    onBaseline("the baseline", [&] { Data->record(Variants[0].Kernel); });
    onBaseline("a second run of the baseline",
               [&] { Data->repeat(Variants[1].Kernel); });
    if (J.Candidate)
      Data->verify(Variants.back().Kernel);
  }

  double time(hip::Function Kernel, unsigned Launches, bool Cold) {
    Data->reset(Kernel);
    return Gpu.time(Kernel, Launches, Cold);
  }

  void takeSamples() {
    Rounds Order(J.Timing, Variants.size(),
                 [&](size_t Index, unsigned Launches, bool Cold) {
                   return time(Variants[Index].Kernel, Launches, Cold);
                 });
    if (!Data->allowsBatches())
      Order.forbidBatches();
    Order.warmUp();
    if (!Order.sample(map_to_vector(Variants, std::mem_fn(&Variant::Samples))))
      Gpu.fail(JobStatus::NotRun,
               Twine("the kernel is too short for HIP's events") +
                   (Data->allowsBatches()
                        ? "; use a larger size, or --mode throughput"
                        : ""));
  }

  GpuSession &Gpu;
  const Job &J;
  JobReply Samples;
  std::unique_ptr<LaunchMemory> Data;
  std::vector<Variant> Variants;
};

JobReply readBack(GpuSession &Gpu, const Job &J) {
  const char *Output = nullptr;
  uint64_t OutputBytes = 0;
  for (const Argument &A : J.Launch.Arguments) {
    if (A.Kind == ArgumentKind::Value)
      Gpu.setArgument(A, encode(A.Type, A.Low));
    if (A.Kind == ArgumentKind::Value || A.Count == 0)
      continue;
    char *const Buffer = Gpu.allocate(A.bufferBytes());
    Gpu.clear(Buffer, A.bufferBytes());
    Gpu.setArgument(A, reinterpret_cast<uintptr_t>(Buffer));
    if (A.Kind == ArgumentKind::Output)
      std::tie(Output, OutputBytes) = std::pair(Buffer, A.bufferBytes());
  }
  const hip::Function Kernel = Gpu.load(J.Baseline);
  Rounds(J.Timing, 1, [&](size_t, unsigned Launches, bool Cold) {
    return Gpu.time(Kernel, Launches, Cold);
  }).warmUp();
  Gpu.time(Kernel, 1, J.Timing.Cold);
  return {.Output = toHex(Gpu.download(Output, OutputBytes))};
}

} // namespace

JobReply runJob(const HipRuntime &Hip, int DeviceIndex, const Job &J,
                const BusySignal &Signal, Procedure Steps) {
  GpuSession Gpu(Hip, J.Launch, Signal);
  Gpu.open(DeviceIndex, J.Gpu);
  Experiment Trial(Gpu, J);
  const JobReply Samples = J.ReadsBack == true           ? readBack(Gpu, J)
                           : Steps == Procedure::Compare ? Trial.compare()
                                                         : Trial.profile();
  Gpu.close();
  return Gpu.isOk() ? Samples : Gpu.Failure;
}

} // namespace coexec::tune
