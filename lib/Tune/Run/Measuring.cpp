//===- Measuring.cpp - Times the shortlists on GPUs -----------------------===//

#include "coexec/Tune/Run/Measuring.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Recording/Variables.h"
#include "coexec/Tune/Run/Parallel.h"
#include "coexec/Tune/Run/Ranking.h"
#include "coexec/Tune/Worker/Client.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace coexec::tune {
namespace {

struct PendingTiming {
  ProblemSize Size;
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

/// Null if \p Candidate has not been modelled for that kernel.
const Result *findCompile(const KernelState &State, StringRef Candidate,
                          StringRef Symbol) {
  const auto Found = find_if(State.Results, [&](const Result &R) {
    return R.Candidate == Candidate && R.Kernel == Symbol;
  });
  return Found == State.Results.end() ? nullptr : &*Found;
}

Expected<StringRef> imageOf(const Toolchain &Tools, KernelState &State,
                            StringRef Candidate, const std::string &Symbol) {
  const Result *Own = findCompile(State, Candidate, Symbol);
  const std::string Key = Own ? Own->Code : Candidate.str() + ' ' + Symbol;
  if (State.Images.contains(Key))
    return State.Images.at(Key);
  // After a fault, the kernels were compiled in several groups.
  ChosenKernels Group =
      State.Input.Kernels.launchesOf(Symbol, State.Input.DynamicLds);
  for (const auto &Wanted : State.Wanted)
    if (const Result *Other = findCompile(State, Candidate, Wanted.first);
        Other && Other->Code == Key)
      Group.insert(Wanted);
  CompileResult Code = Tools.compile(*State.Source, Candidate, Group);
  if (!Code.isOk())
    return createFileError(State.Input.Path, createStringError(Code.Detail));
  if (isCoExec(Candidate) && !Code.Said.Seen.contains(Symbol))
    return createStringError("the plugin did not run on '" + Symbol + "'");
  return State.Images[Key] = std::move(Code.Image);
}

/// Completes \p Launch from stock's code object.
Expected<Dispatch> bindLaunch(const KernelState &State, Dispatch Launch) {
  const CompileResult &Code = State.Source->stock();
  if (!Code.isOk())
    return createFileError(State.Input.Path, createStringError(Code.Detail));
  const std::optional<LaunchSpec> &Spec = State.Input.Spec;
  Expected<KernelMetadata> K =
      findSignature(Code.Image, Spec ? Spec->Kernel : Launch.Symbol);
  if (Error E = K ? bindArguments(*K, Launch).moveInto(Launch) : K.takeError())
    return createStringError((Spec ? Spec->Location : State.Input.Path) + ": " +
                             toString(std::move(E)));
  return Launch;
}

/// Covers the contents of input files and recordings, but not their paths.
std::string digestOfLaunch(Dispatch Launch) {
  Launch.forEachPath([](std::string &Path) { Path.clear(); });
  return digestOf(toJsonText(Launch));
}

bool hasShapeThatIsOnlyModelled(const KernelState &State,
                                const std::string &Symbol) {
  return State.isRecorded() &&
         any_of(State.Recorded.at(Symbol), [](const RecordedKernel *Kernel) {
           return any_of(Kernel->Launches, [](const RecordedLaunch &Launch) {
             return !whyNotReplayed(Launch).empty();
           });
         });
}

Expected<TimingQueue> planTimings(const RunContext &C, KernelState &State,
                                  const KernelResults &Modelled,
                                  const Device &Dev) {
  TimingQueue Queue{&State, Modelled.baseline().Kernel, {}};
  std::vector<const CandidateResults *> Selected = Modelled.shortlist(
      C.Budget, hasShapeThatIsOnlyModelled(State, Queue.Kernel));
  Selected.insert(Selected.begin(), &Modelled.stock());
  for (const ProblemSize &Size : sizesOf(C, State, Queue.Kernel)) {
    for (const CandidateResults *E : Selected) {
      const std::string Key = digestOf(join_items(
          '\n', "hip", E->Compile->Key, Size.Label, digestOfLaunch(Size.Launch),
          Dev.kind(), C.Timing.describe()));
      Expected<std::vector<Result>> Cached =
          C.findCached(State.Input, E->name(), Key);
      if (!Cached)
        return Cached.takeError();
      Queue.Timings.push_back({Size, E->name().str(), Key, std::nullopt});
      if (!Cached->empty())
        Queue.Timings.back().Found = Cached->front();
    }
  }
  return Queue;
}

/// One thread does so for all of a source's kernels, which share their code
/// objects.
Error compileMissing(const RunContext &C, KernelState &State,
                     ArrayRef<TimingQueue> Queues) {
  for (const TimingQueue &Queue : Queues)
    for (const PendingTiming &T : Queue.Timings)
      if (Queue.State == &State && !T.Found)
        if (Error E = makeJob(C.Tools, State, T.Size, T.Candidate, C.Timing)
                          .takeError())
          return E;
  return Error::success();
}

/// Adds what may explain the failure of a recorded launch.
void explainFailure(const Toolchain &Tools, const KernelState &State,
                    const RecordedLaunch &Launch, Result &R) {
  if (R.Reply.Status == JobStatus::WrongOutput &&
      codeOf(State.Source->kernels(), R.Kernel).HasAtomics)
    R.Reply.Detail += "; the order of its atomics may be the cause, though "
                      "stock's results did not vary";
  if (R.Reply.Status == JobStatus::WrongOutput && !Tools.Launcher.empty())
    R.Reply.Detail +=
        "; coexec-cc's LLVM may fuse other multiplications and additions than "
        "the compiler's, unless the source is built with -ffp-contract=off";
  if (R.Candidate == Stock)
    for (const std::string &Caveat : Launch.Caveats)
      R.Reply.Detail += "; " + Caveat;
}

/// A variable that the recording lacks has its initial value, with which the
/// kernel may do other work than in the program, or none.
void noteMissingVariables(const KernelState &State, StringRef RecordedSymbol,
                          ArrayRef<RecordedBuffer> Buffers, Result &R) {
  std::vector<std::string> Missing;
  for (const std::string &Symbol :
       codeOf(State.Source->kernels(), R.Kernel).Variables)
    if (!findRecordedVariable(Buffers, RecordedSymbol, Symbol))
      Missing.push_back("'" + demangle(withoutUnitId(Symbol)) + "'");
  if (Missing.empty())
    return;
  std::optional<std::string> &Note = R.Reply.Uncompared;
  Note = "not in the recording, so neither set nor compared: the variable" +
         std::string(Missing.size() == 1 ? " " : "s ") + join(Missing, ", ") +
         (Note ? "; " + *Note : "");
}

/// Adds what the worker cannot know of a recorded launch.
Error annotate(const Toolchain &Tools, const KernelState &State,
               const RecordingReference &Timed, Result &R) {
  for (const RecordedKernel *Kernel : State.Recorded.at(R.Kernel))
    for (const RecordedLaunch &Launch : Kernel->Launches) {
      if (launchId(*Kernel, Launch) != Timed.Launch)
        continue;
      if (!R.isOk()) {
        explainFailure(Tools, State, Launch, R);
        return Error::success();
      }
      auto Buffers = Recording(Timed.Folder).buffers(Launch.Memory);
      if (!Buffers)
        return Buffers.takeError();
      noteMissingVariables(State, Kernel->Symbol, *Buffers, R);
      return Error::success();
    }
  llvm_unreachable("each size is a recorded launch");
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
      makeJob(C.Tools, *Queue.State, T.Size, T.Candidate, C.Timing);
  if (!J)
    return J.takeError();
  if (Error E = saveJob(C, *J, T))
    return E;
  Result &R = T.Found.emplace(C.makeResult(*Queue.State, T.Candidate, T.Key));
  R.Kernel = Queue.Kernel;
  R.Code = J->Candidate.value_or(J->Baseline).Digest;
  R.JudgedBy = Basis::Measured;
  R.Size = T.Size.Label;
  R.Device = Dev.kind();
  R.Method = C.Timing.describe();
  R.Reply = Gpu.run(*J);
  if (const size_t At = R.Reply.Detail.find(UnreadableRecording);
      At != std::string::npos)
    return createStringError(
        R.Reply.Detail.substr(At + UnreadableRecording.size()));
  if (J->Launch.Recorded)
    if (Error E = annotate(C.Tools, *Queue.State, *J->Launch.Recorded, R))
      return E;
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
    // It is this recording's count that matters, not that of a stored result's.
    if (T.Found && T.Size.Launch.Recorded)
      T.Found->Launches = T.Size.Launches;
  }
  return Error::success();
}

} // namespace

std::vector<ProblemSize> sizesOf(const RunContext &C, const KernelState &State,
                                 const std::string &Symbol) {
  if (State.Input.Spec)
    return State.Input.Spec->Sizes;
  std::vector<ProblemSize> Sizes =
      C.Recorded->sizesOf(State.Recorded.at(Symbol));
  for (ProblemSize &Size : Sizes)
    Size.Launch.Symbol = Symbol; // It may have another unit's ID.
  return Sizes;
}

Expected<Job> makeJob(const Toolchain &Tools, KernelState &State,
                      const ProblemSize &Size, StringRef Candidate,
                      const TimingMethod &Timing) {
  COEXEC_ASSERT(State.hasLaunches(), "a job needs a launch");
  Expected<Dispatch> Launch = bindLaunch(State, Size.Launch);
  if (!Launch)
    return Launch.takeError();
  Job J{State.Input.Gpu,
        *Launch,
        Timing,
        {Stock, State.Source->stock().Image},
        std::nullopt};
  if (Candidate == Stock)
    return J;
  Expected<StringRef> Other = imageOf(Tools, State, Candidate, Launch->Symbol);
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
    COEXEC_ASSERT(!Devices.empty(), "timing needs a device");
    for (const KernelResults &K : groupByKernel(State.Results)) {
      if (!State.hasLaunches() || !K.baseline().isOk())
        continue;
      if (Error E = planTimings(C, State, K, Devices.front())
                        .moveInto(Queues.emplace_back()))
        return E;
      C.Total += Queues.back().Timings.size();
    }
  }
  // Compile everything first, since a busy host disturbs the timing.
  if (Error E = forEachInParallel(All.size(), C.Threads, [&](size_t, size_t I) {
        return compileMissing(C, All[I], Queues);
      }))
    return E;

  std::vector<WorkerClient> Workers;
  for (const Device &D : Devices)
    Workers.emplace_back(D.Index, C.GpuTimeout);
  if (Error E = forEachInParallel(
          Queues.size(), Devices.size(), [&](size_t Lane, size_t I) {
            return runQueue(C, Queues[I], Workers[Lane], Devices[Lane]);
          }))
    return E;
  for (const TimingQueue &Queue : Queues)
    for (const PendingTiming &T : Queue.Timings)
      if (T.Found)
        Queue.State->Results.push_back(*T.Found);
  return Error::success();
}

} // namespace coexec::tune
