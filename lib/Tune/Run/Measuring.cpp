//===- Measuring.cpp - Times the shortlists on GPUs -----------------------===//

#include "coexec/Tune/Run/Measuring.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Run/Parallel.h"
#include "coexec/Tune/Run/Ranking.h"
#include "coexec/Tune/Worker/Client.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace coexec::tune {
namespace {

struct PendingTiming {
  const ProblemSize *Size;
  std::string Candidate;
  std::string Key;
  std::optional<Result> Found; ///< Empty until it is looked up or measured.
};

/// One kernel's timings, which one device takes.
struct TimingQueue {
  KernelState *State;
  std::string Kernel;
  std::vector<PendingTiming> Timings;
};

Expected<StringRef> imageOf(const Toolchain &Tools, KernelState &State,
                            StringRef Candidate) {
  std::string &Image = State.Images[Candidate.str()];
  if (!Image.empty())
    return Image;
  CompileResult Code = Tools.compile(*State.Source, Candidate, State.Wanted);
  if (!Code.isOk())
    return createFileError(State.Input.Path, createStringError(Code.Detail));
  Expected<KernelMetadata> K =
      findSignature(Code.Image, State.Input.Spec->Kernel);
  if (!K)
    return createFileError(State.Input.Path, K.takeError());
  if (isCoExec(Candidate) && !Code.Said.Seen.contains(K->Symbol))
    return createStringError("the plugin did not run on '" + K->Symbol + "'");
  State.Wanted.try_emplace(K->Symbol, State.Input.DynamicLds);
  return Image = std::move(Code.Image);
}

/// Covers the contents of input files, but not their paths.
std::string digestOfLaunch(Dispatch Launch) {
  for (Argument &A : Launch.Arguments)
    A.File.clear();
  return digestOf(toJsonText(Launch));
}

Expected<TimingQueue> planTimings(const RunContext &C, KernelState &State,
                                  const Device &Dev) {
  const KernelResults Modelled = groupByKernel(State.Results).front();
  TimingQueue Queue{&State, Modelled.baseline().Kernel, {}};
  std::vector<const CandidateResults *> Selected = Modelled.shortlist(C.Budget);
  Selected.insert(Selected.begin(), &Modelled.stock());
  for (const ProblemSize &Size : State.Input.Spec->Sizes) {
    for (const CandidateResults *E : Selected) {
      const std::string Key = digestOf(join_items(
          '\n', "hip", E->Compile->Key, Size.Label, digestOfLaunch(Size.Launch),
          Dev.kind(), C.Timing.describe()));
      Expected<std::vector<Result>> Cached =
          C.findCached(State.Input, E->name(), Key);
      if (!Cached)
        return Cached.takeError();
      Queue.Timings.push_back({&Size, E->name().str(), Key, std::nullopt});
      if (!Cached->empty())
        Queue.Timings.back().Found = Cached->front();
    }
  }
  return Queue;
}

Error compileMissing(const RunContext &C, TimingQueue &Queue) {
  for (const PendingTiming &T : Queue.Timings)
    if (!T.Found)
      if (Error E =
              makeJob(C.Tools, *Queue.State, *T.Size, T.Candidate, C.Timing)
                  .takeError())
        return E;
  return Error::success();
}

Error saveJob(const RunContext &C, const Job &J, const PendingTiming &T) {
  if (C.JobDirectory.empty())
    return Error::success();
  if (const std::error_code Failure =
          sys::fs::create_directories(C.JobDirectory))
    return createFileError(C.JobDirectory, Failure);
  // A file name may have 255 bytes, and the key keeps the sizes apart.
  constexpr size_t LongestName = 160, EnoughDigits = 8;
  const std::string &Symbol = J.Launch.Symbol;
  std::string Name = shortNamesOf(Symbol).at(Symbol) + "-" + T.Candidate;
  std::replace_if(
      Name.begin(), Name.end(), [](char C) { return !isAlnum(C); }, '-');
  // A command would take a leading '-' for an option.
  Name.erase(0, Name.find_first_not_of('-'));
  return writeFile(C.JobDirectory + "/" + Name.substr(0, LongestName) + "-" +
                       T.Key.substr(0, EnoughDigits) + ".json",
                   J.serialize());
}

Error measure(RunContext &C, TimingQueue &Queue, PendingTiming &T,
              WorkerClient &Gpu, const Device &Dev) {
  Expected<Job> J =
      makeJob(C.Tools, *Queue.State, *T.Size, T.Candidate, C.Timing);
  if (!J)
    return J.takeError();
  if (Error E = saveJob(C, *J, T))
    return E;
  Result &R = T.Found.emplace(C.makeResult(*Queue.State, T.Candidate, T.Key));
  R.Kernel = Queue.Kernel;
  R.Code = J->Candidate.value_or(J->Baseline).Digest;
  R.JudgedBy = Basis::Measured;
  R.Size = T.Size->Label;
  R.Device = Dev.kind();
  R.Method = C.Timing.describe();
  R.Reply = Gpu.run(*J);
  return C.record({R});
}

Error runQueue(RunContext &C, TimingQueue &Queue, WorkerClient &Gpu,
               const Device &Dev) {
  bool HasBaseline = false;
  for (PendingTiming &T : Queue.Timings) {
    if (T.Found || (!HasBaseline && T.Candidate != Stock))
      ++C.Done;
    else if (Error E = measure(C, Queue, T, Gpu, Dev))
      return E;
    if (T.Candidate == Stock)
      HasBaseline = T.Found->isOk();
    if (T.Found)
      Queue.State->Results.push_back(*T.Found);
  }
  return Error::success();
}

} // namespace

Expected<Job> makeJob(const Toolchain &Tools, KernelState &State,
                      const ProblemSize &Size, StringRef Candidate,
                      const TimingMethod &Timing) {
  COEXEC_ASSERT(State.Input.Spec, "a job needs a launch file");
  Expected<StringRef> Baseline = imageOf(Tools, State, Stock);
  if (!Baseline)
    return Baseline.takeError();
  Job J{State.Input.Gpu, {}, Timing, {Stock, *Baseline}, std::nullopt};
  Expected<KernelMetadata> K =
      findSignature(*Baseline, State.Input.Spec->Kernel);
  if (Error E =
          K ? bindArguments(*K, Size.Launch).moveInto(J.Launch) : K.takeError())
    return createStringError(State.Input.Spec->Location + ": " +
                             toString(std::move(E)));
  if (Candidate == Stock)
    return J;
  Expected<StringRef> Other = imageOf(Tools, State, Candidate);
  if (!Other)
    return Other.takeError();
  J.Candidate.emplace(Candidate, *Other);
  return J;
}

Error measureAll(RunContext &C, MutableArrayRef<KernelState> All,
                 ArrayRef<Device> Devices) {
  std::vector<TimingQueue> Queues;
  C.Done = C.Total = 0;
  for (KernelState &State : All) {
    if (!State.Input.Spec || State.Results.empty() ||
        !State.Results.front().isOk())
      continue;
    COEXEC_ASSERT(!Devices.empty(), "timing needs a device");
    if (Error E = planTimings(C, State, Devices.front())
                      .moveInto(Queues.emplace_back()))
      return E;
    C.Total += Queues.back().Timings.size();
  }
  // Compile everything first, since a busy host disturbs the timing.
  if (Error E =
          forEachInParallel(Queues.size(), C.Threads, [&](size_t, size_t I) {
            return compileMissing(C, Queues[I]);
          }))
    return E;

  std::vector<WorkerClient> Workers;
  for (const Device &D : Devices)
    Workers.emplace_back(D.Index, C.GpuTimeout);
  return forEachInParallel(
      Queues.size(), Devices.size(), [&](size_t Lane, size_t I) {
        return runQueue(C, Queues[I], Workers[Lane], Devices[Lane]);
      });
}

} // namespace coexec::tune
