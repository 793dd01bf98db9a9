//===- ProfileCommand.cpp - coexec-tune profile ---------------------------===//

#include "Options.h"
#include "Views/Views.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Run/Measuring.h"
#include "coexec/Tune/Run/Modelling.h"
#include "coexec/Tune/Worker/Client.h"
#include "coexec/Tune/Worker/RocmLibraries.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr StringRef WhatIsNeeded =
    "profile needs the rocprofv3 of ROCm 7.0 or later";

const cl::sub InProfile(commands().Profile);
cl::opt<std::string> Path(cl::Positional, InProfile, cl::Required,
                          cl::desc("FILE"));
cl::opt<std::string> RecordingPath(cl::Positional, InProfile,
                                   cl::desc("[RECORDING]"));
cl::opt<unsigned> SizeIndex(
    "size", InProfile, cl::value_desc("index"),
    cl::desc("Among the launch file's or the recorded sizes, from 0"));
cl::opt<std::string>
    Directory("output", InProfile, cl::init("coexec-profile"),
              cl::value_desc("directory"),
              cl::desc("For rocprofv3's files (default: coexec-profile)"));
cl::list<std::string> ProfilerFlags(
    "profiler-flag", InProfile,
    cl::desc("For rocprofv3, instead of --kernel-trace. --att takes a thread "
             "trace, for `coexec-analyze --measured --fit`"));

Job jobAtChosenSize(const Toolchain &Tools, KernelState &State,
                    ArrayRef<ProblemSize> Sizes) {
  if (SizeIndex >= Sizes.size())
    exitWithError("--size must be below " + Twine(Sizes.size()));
  return orExit(makeJob(
      Tools, State, Sizes[SizeIndex],
      CandidateNames.empty() ? PlainCoExec.str() : CandidateNames[0],
      {TimingMode::Throughput, /*Cold=*/false, methodFromOptions().Rounds}));
}

/// Compiles stock as `run` does, to find the recorded kernel in the sources.
Job recordedJob(const Workload &Recorded, ArrayRef<TuningInput> Inputs) {
  const Toolchain Tools = toolchainFromOptions(Inputs);
  TemporaryFile Scratch;
  orExit(Scratch.create("db"));
  const auto Db = orExit(Store::open(Scratch.path(), Store::IfMissing::Create));
  RunContext C{.Tools = Tools,
               .Db = *Db,
               .Candidates = {Stock.str()},
               .Progress = [](const Result &, size_t, size_t) {},
               .Recorded = &Recorded,
               .Warn = warn};
  std::vector<KernelState> All;
  for (const TuningInput &Input : Inputs)
    All.push_back({Input});
  orExit(modelAll(C, All));
  KernelState *Own = nullptr;
  std::vector<std::string> Symbols;
  for (KernelState &State : All) {
    if (State.hasFailed())
      exitWithError(State.Input.Path + ": " + State.Results[0].Reply.Detail);
    append_range(Symbols, make_first_range(State.Recorded));
    Own = State.Recorded.empty() ? Own : &State;
  }
  if (Symbols.size() != 1)
    exitWithError(Symbols.empty()
                      ? "no kernel there fits the recording"
                      : "give --kernel for one of " + listKernels(Symbols));
  const std::vector<ProblemSize> Sizes = sizesOf(C, *Own, Symbols.front());
  if (Sizes.empty())
    exitWithError("no launch of that kernel can be replayed");
  return jobAtChosenSize(Tools, *Own, Sizes);
}

Job jobToProfile(const Device &Dev) {
  if (CandidateNames.size() > 1)
    exitWithError("give one --candidate");
  InputRequest Request = requestFromOptions({Path});
  if (!RecordingPath.empty())
    Request.Paths.push_back(RecordingPath);
  Request.InstalledGpu = Dev.Target;
  if (Request.Gpu.empty())
    Request.Gpu = Dev.gpu();
  const std::optional<Workload> Recorded = takeRecording(Request);
  if (!Recorded && !RecordingPath.empty())
    exitWithError("'" + RecordingPath + "' is not a recording");
  const std::vector<TuningInput> Inputs = orExit(findInputs(Request));
  if (Recorded)
    return recordedJob(*Recorded, Inputs);
  const auto Named = find_if(Inputs, [](const TuningInput &S) {
    return S.Spec && !S.Kernels.select(S.Spec->Kernel).empty();
  });
  if (Named == Inputs.end())
    exitWithError("no launch file beside '" + Path + "' describes the kernel " +
                  join(KernelNames, " or "));
  const Toolchain Tools = toolchainFromOptions(*Named);
  KernelState State{
      *Named, std::make_shared<FrontEnd>(Tools.Clang, *Named, Tools.Options)};
  orExit(State.Source->prepare());
  return jobAtChosenSize(Tools, State, Named->Spec->Sizes);
}

JobReply runUnderProfiler(const Job &J, const Device &Dev) {
  const std::string Profiler = findRocmProgram("rocprofv3");
  if (Profiler.empty())
    exitWithError("rocprofv3 is not in PATH, under ROCM_PATH or among pip's "
                  "packages; " +
                  WhatIsNeeded);
  TemporaryFile JobFile, ReplyFile;
  orExit(JobFile.create("json", J.serialize()));
  orExit(ReplyFile.create("json"));
  // Before March 2026, regions were ignored unless markers were traced.
  CommandLine Args = {Profiler, "--selected-regions", "--marker-trace", "-d",
                      absolutePath(Directory)};
  append_range(Args, ProfilerFlags.empty() ? CommandLine{"--kernel-trace"}
                                           : CommandLine(ProfilerFlags));
  Args.insert(Args.end(), {"--", workerPath(), "profile", itostr(Dev.Index),
                           JobFile.path(), ReplyFile.path()});
  const ProcessResult Ended =
      orExit(runCommand(Args, "", std::chrono::hours(1)));
  if (StringRef(Ended.Errors)
          .split("unrecognized arguments:")
          .second.contains("--selected-regions"))
    exitWithError("'" + Profiler + "' lacks --selected-regions; " +
                  WhatIsNeeded);
  orExit(Ended.check(Profiler));
  const std::string Reply = orExit(readFile(ReplyFile.path(), MaxJobMebibytes));
  if (Reply.empty())
    exitWithError("rocprofv3 ended before the kernel had run");
  return orExit(decodeJsonText<JobReply>(Reply, "reply"));
}

void explainFitting(StringRef GpuName) {
  const std::string Folder = quotedForShell(Directory);
  outs() << "\nTo check the model against this GPU, and schedule for what was "
            "measured:\n";
  if (!is_contained(ProfilerFlags, "--att"))
    outs() << "  Take a thread trace, with ROCm 7 and its trace decoder. Add "
              "--profiler-flag=--att to this command, or trace any program:\n"
              "    rocprofv3 --att --kernel-include-regex KERNEL -d "
           << Folder << " -- PROGRAM\n";
  outs() << formatv(
      "  Compare the trace with the model, and fit the model to it:\n"
      "    coexec-analyze --mcpu={0} --measured={1} --fit=model.json\n"
      "  Tune with that file, or give it to a compile with the plugin:\n"
      "    coexec-tune run {2} --model=model.json\n"
      "    -Xclang -mllvm -Xclang -coexec-model=model.json\n",
      printable(GpuName), Folder,
      quotedForShell(Path) +
          (RecordingPath.empty() ? "" : " " + quotedForShell(RecordingPath)));
}

} // namespace

int profileCommand() {
  const Device Dev = deviceFromOptions();
  const JobReply Reply = runUnderProfiler(jobToProfile(Dev), Dev);
  exitUnlessOk(Reply);
  outs() << "Measured with the profiler paused: "
         << describe(medianOf(Reply.Candidate), 1)
         << " us a launch. It then traced one launch, whose files are in "
         << printableLines(Directory) << ".\n";
  explainFitting(Dev.gpu());
  return 0;
}

} // namespace coexec::tune
