//===- RunCommand.cpp - coexec-tune run -----------------------------------===//

#include "Options.h"
#include "Views/Views.h"
#include "coexec/Judge/StatedLaunch.h"
#include "coexec/Model/Gpu.h"
#include "coexec/Model/Targets.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/TargetId.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Run/Measuring.h"
#include "coexec/Tune/Run/Modelling.h"
#include "coexec/Tune/Worker/Client.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Threading.h"
#include <unistd.h>

using namespace llvm;

namespace coexec::tune {
namespace {

enum class Backend { Auto, Hip, Model };

const cl::sub InRun(commands().Run);
cl::list<std::string> Paths(cl::Positional, InRun, cl::OneOrMore,
                            cl::desc("PATH... [RECORDING]"));
cl::opt<Backend> BackendChoice(
    "backend", InRun, cl::desc("What judges the candidates"),
    cl::values(clEnumValN(Backend::Auto, "auto",
                          "A GPU where one fits, or else the model (default)"),
               clEnumValN(Backend::Hip, "hip", "A GPU"),
               clEnumValN(Backend::Model, "model", "The timing model")));
cl::opt<ReusePolicy>
    Reuse("match", InRun, cl::desc("Which stored results to use"),
          cl::values(clEnumValN(ReusePolicy::Strict, "strict",
                                "Those of this compiler and plugin (default)"),
                     clEnumValN(ReusePolicy::Loose, "loose", "Those of any"),
                     clEnumValN(ReusePolicy::None, "none", "None")));
cl::opt<bool> RequireCached("require-cached", InRun,
                            cl::desc("Fail if the store lacks a result"));
cl::opt<bool> Thorough("thorough", InRun,
                       cl::desc("Also try the candidates at max effort"));
cl::opt<bool> ExpertMode(
    "expert-mode", InRun,
    cl::desc("Also try each candidate in expert scheduling mode, where the GPU "
             "has it; users report faults with it on some steppings"));
cl::opt<unsigned>
    Budget("budget", InRun, cl::init(4), cl::value_desc("count"),
           cl::desc("Candidates to time for each kernel (default: 4)"));
cl::opt<unsigned> Jobs("jobs", InRun, cl::value_desc("count"),
                       cl::desc("Compiles at once (default: one a core)"));
cl::list<std::string>
    Lds("lds", InRun, cl::value_desc("[kernel=]bytes"),
        cl::desc("Dynamic LDS where there is no launch file, of one kernel or "
                 "of all the others; it may be repeated"));
cl::opt<unsigned> BlockSize("block-size", InRun, cl::value_desc("count"),
                            cl::desc("Work-items in each workgroup"));
cl::opt<std::string>
    Trips("trips", InRun, cl::value_desc("count or range"),
          cl::desc("Trips of the matrix loops whose code does not state them"));
cl::opt<std::string> Shard("shard", InRun, cl::init("0/1"),
                           cl::value_desc("I/N"),
                           cl::desc("Take every Nth kernel, from number I"));
cl::opt<std::string> RunName("name", InRun,
                             cl::desc("Names the run (default: the time)"));
cl::opt<std::string>
    ToolchainName("toolchain", InRun, cl::init("default"),
                  cl::value_desc("name"),
                  cl::desc("Names the compiler and plugin, for `compare`"));
cl::opt<std::string> Commit("commit", InRun,
                            cl::desc("To record (default: the kernels' HEAD)"));
cl::opt<std::string> JobDirectory("save-jobs", InRun,
                                  cl::value_desc("directory"),
                                  cl::desc("Save each job for `replay`"));
cl::opt<bool> ShowAll("all", InRun,
                      cl::desc("Show every candidate, not just the winners"));
cl::opt<bool> Quiet("quiet", InRun, cl::desc("Show no progress"));

void addLds(InputRequest &Request) {
  for (const StringRef Given : Lds) {
    const size_t Equals = Given.rfind('=');
    const bool IsNamed = Equals != StringRef::npos;
    unsigned Bytes = 0;
    if (Given.substr(IsNamed ? Equals + 1 : 0).getAsInteger(0, Bytes))
      exitWithError("--lds=" + Given + " must be BYTES or KERNEL=BYTES");
    if (IsNamed)
      Request.Kernels.Lds.emplace_back(Given.take_front(Equals), Bytes);
    else
      Request.DynamicLds = Bytes;
  }
}

AttributeMap launchFromOptions() {
  AttributeMap Launch;
  if (BlockSize.getNumOccurrences() != 0) {
    if (BlockSize < 1 || BlockSize > DefaultLaunchBound)
      exitWithError("--block-size must be from 1 to 1024");
    Launch["coexec-block-size"] = std::to_string(BlockSize);
  }
  if (Trips.getNumOccurrences() != 0) {
    if (!TripRange::parse(Trips))
      exitWithError("--trips must be " + TripRange::Syntax);
    Launch["coexec-trips"] = Trips;
  }
  return Launch;
}

void checkOptionsForRecording(const TimingMethod &Timing) {
  if (!Lds.empty() || BlockSize.getNumOccurrences() != 0)
    exitWithError("the recording states each launch, so leave out --lds and "
                  "--block-size");
  if (Timing.Mode == TimingMode::Throughput)
    exitWithError("a recorded kernel may update its memory in place, so it is "
                  "never launched back to back; for warm caches, give "
                  "--cold=false instead of --mode throughput");
}

/// \p Unused are the GPUs present, if none of them will time anything.
void warnOfOtherGpus(const Workload &Recorded, ArrayRef<TuningInput> Inputs,
                     ArrayRef<Device> Unused) {
  const std::string Start =
      ("the recording is from a " + processorOf(Recorded.Target)).str();
  const auto *Other = find_if(Inputs, [&](const TuningInput &Input) {
    return !runsOn(processorOf(Input.Gpu), Recorded.Target);
  });
  if (Other != Inputs.end())
    warn(Start + ", and the program may launch otherwise on " + Other->Gpu);
  else if (!Unused.empty())
    warn(Start + ", so it is only modelled; --arch=" + Unused.front().gpu() +
         " would replay it on the GPU that is here");
}

/// It only preprocesses, since a shard is not to do the others' work.
bool mayDefine(const Toolchain &Tools, TuningInput Input,
               const std::string &Name) {
  Input.Kernels = {{Name}};
  FrontEnd Source(Tools.Clang, Input, Tools.Options);
  return errorToBool(Source.prepare()) || Source.mayHaveWantedKernel();
}

/// A name that fits nothing is most likely a slip. \p Others are the inputs of
/// the other shards.
void checkKernelsFound(const Toolchain &Tools, const KernelChoice &Choice,
                       ArrayRef<KernelState> All,
                       ArrayRef<TuningInput> Others) {
  if (any_of(All, std::mem_fn(&KernelState::hasFailed)))
    return;
  std::vector<std::string> Symbols;
  for (const KernelState &State : All)
    append_range(Symbols, State.Symbols);
  std::vector<std::string> Names = Choice.Names;
  append_range(Names, make_first_range(Choice.Lds));
  for (const std::string &Name : Names) {
    if (!findKernels(Symbols, Name).empty())
      continue;
    if (none_of(Others, [&](const TuningInput &Input) {
          return mayDefine(Tools, Input, Name);
        }))
      exitWithError("there is no kernel '" + Name + "'" +
                    (Symbols.empty() || !Others.empty()
                         ? ""
                         : ", only " + listKernels(Symbols)));
    warn("this shard has no kernel '" + Name + "', though another may");
  }
  if (Others.empty() &&
      all_of(All, [](const KernelState &S) { return S.Results.empty(); }))
    exitWithError(Choice.Recorded.empty()
                      ? "no kernel there has matrix instructions"
                      : "no kernel there fits the recording");
}

/// Shards are cut before the store is consulted, so that they all agree.
/// \p All keeps the other shards' inputs.
std::vector<KernelState> takeShard(std::vector<TuningInput> &All) {
  const auto [First, Second] = StringRef(Shard).split('/');
  size_t Index = 0, Count = 0;
  if (First.getAsInteger(10, Index) || Second.getAsInteger(10, Count) ||
      Index >= Count)
    exitWithError("--shard must be I/N, with I from 0 to N - 1");
  std::vector<KernelState> InShard;
  std::vector<TuningInput> Others;
  for (auto &&[Position, S] : enumerate(All))
    if (Position % Count == Index)
      InShard.push_back({std::move(S)});
    else
      Others.push_back(std::move(S));
  All = std::move(Others);
  return InShard;
}

/// Keeps the devices of the same kind as the first that fits \p Arch, so that
/// all timings are comparable. \p Origin says where that comes from.
std::vector<Device> chooseDevices(StringRef Arch, StringRef Origin,
                                  const DeviceList &Found) {
  const bool Required = BackendChoice == Backend::Hip || !DeviceIndices.empty();
  if (Found.Devices.empty() && !Required)
    return {};
  std::vector<Device> Devices = devicesFromOptions(Found);
  const auto Fitting = find_if(Devices, [&](const Device &D) {
    return Arch.empty() || runsOn(Arch, D.Target);
  });
  if (Fitting == Devices.end() && Required)
    exitWithError(Origin + " " + Arch + ", but the GPU is a " +
                  Devices.front().Target);
  const std::string Kind = Fitting == Devices.end() ? "" : Fitting->kind();
  erase_if(Devices, [&](const Device &D) { return D.kind() != Kind; });
  return Devices;
}

/// Moves to the front what \p Devices can time, and returns how many they are.
size_t partitionTimeable(std::vector<KernelState> &All,
                         ArrayRef<Device> Devices) {
  const auto WhyNotTimed = [&](const KernelState &State) -> std::string {
    if (Devices.empty() || !runsOn(State.Input.Gpu, Devices.front().Target))
      return "is for " + State.Input.Gpu + ", which is not the GPU in use";
    return State.hasLaunches()
               ? ""
               : "has no launch file beside it, and no recording was given";
  };
  const auto Rest = std::partition(All.begin(), All.end(), [&](auto &State) {
    return WhyNotTimed(State).empty();
  });
  for (const KernelState &State : make_range(Rest, All.end())) {
    const std::string Reason =
        "'" + State.Input.Path + "' " + WhyNotTimed(State);
    if (BackendChoice == Backend::Hip)
      exitWithError(Reason);
    if (!findGpu(State.Input.Gpu))
      exitWithError("there is no model of '" + State.Input.Gpu + "', and '" +
                    State.Input.Path + "' cannot be timed");
    // A project has many sources without kernels, and the table tells of the
    // rest.
    if (!Devices.empty() && !State.Input.Kernels.NeedsMatrixWork &&
        !State.isRecorded())
      warn(Reason + ", so it is only modelled");
  }
  return Rest - All.begin();
}

std::string describeResult(const Result &R) {
  const std::string Kernel = shortNamesOf(R.Kernel).at(R.Kernel);
  return R.Source + ": " + (Kernel.empty() ? "" : Kernel + ": ") + R.Candidate +
         (R.Size.empty() ? "" : " at " + R.Size);
}

void showProgress(const Result &R, size_t Done, size_t Total) {
  static std::mutex Lock;
  const std::scoped_lock Held(Lock);
  const bool InPlace = errs().is_displayed();
  if (Quiet)
    return;
  const std::string Line =
      formatv("[{0}/{1}] {2}: {3}", Done, Total, printable(describeResult(R)),
              R.isOk() ? nameOf(R.JudgedBy) : nameOf(R.Reply.Status));
  // A line that wraps could not be overwritten.
  const unsigned Width = sys::Process::StandardErrColumns();
  errs() << (InPlace ? "\033[K" + Line.substr(0, Width - 1) + "\r"
                     : Line + "\n");
}

/// Clears the line of progress, so that what follows has it to itself.
void finishPhase(Error Failure) {
  if (errs().is_displayed() && !Quiet)
    errs() << "\033[K";
  orExit(std::move(Failure));
}

/// Some of LLVM's strategies crash with a long stack dump, which this leaves
/// out.
std::string gistOf(StringRef Detail) {
  const auto [Ending, Printed] = Detail.split(":\n");
  const StringRef Cause = Printed.split("error: ").second.split('\n').first;
  return Cause.empty() ? Ending.str() : (Ending + ": " + Cause).str();
}

/// Returns whether every kernel has a baseline, and the plugin worked.
bool reportFailures(ArrayRef<KernelResults> Kernels) {
  bool Succeeded = true;
  for (const KernelResults &K : Kernels) {
    for (const CandidateResults &Cand : K.Candidates) {
      const Result *R = Cand.failure();
      if (!R)
        continue;
      // Another build of the plugin need not know all the variants of our list.
      const bool IsOptional = !PluginPath.empty() && CandidateNames.empty() &&
                              Cand.name() != PlainCoExec;
      const bool IsFatal =
          Cand.name() == Stock ||
          (isCoExec(Cand.name()) && R == Cand.Compile && !IsOptional);
      Succeeded &= !IsFatal;
      const StringRef Level = IsFatal                 ? "error"
                              : Cand.isDisqualified() ? "DISQUALIFIED"
                                                      : "warning";
      errs() << "coexec-tune: " << Level << ": "
             << printableLines(formatv("{0}: {1}: {2}\n", describeResult(*R),
                                       nameOf(R->Reply.Status),
                                       Level == "warning"
                                           ? gistOf(R->Reply.Detail)
                                           : R->Reply.Detail)
                                   .str());
    }
  }
  return Succeeded;
}

void warnOfViolations(ArrayRef<KernelResults> Kernels) {
  for (const KernelResults &K : Kernels)
    if (const Result &Won = *K.winner().Compile; !Won.violations().empty())
      warn(describeResult(Won) +
           ": no candidate mends this violation: " + Won.violations()[0].Text);
}

/// The mode is never tried unasked, so users have to hear of it.
void mentionExpertMode(ArrayRef<KernelResults> Kernels) {
  const auto HasMode = [](const KernelResults &K) {
    const Gpu *G = findGpu(K.baseline().Gpu);
    return G && G->HasExpertMode;
  };
  const auto Wins = [](const KernelResults &K) {
    return K.winner().name().ends_with(ExpertSuffix);
  };
  const auto *Capable = find_if(Kernels, HasMode);
  if (Capable == Kernels.end()) {
    if (ExpertMode && !Kernels.empty())
      warn("--expert-mode does nothing on " + Kernels.front().baseline().Gpu);
    return;
  }
  std::string Message;
  if (any_of(Kernels, Wins))
    Message = "A winner that ends in +expert runs in expert scheduling mode";
  else if (!ExpertMode)
    Message = Capable->baseline().Gpu +
              " has an expert scheduling mode, which --expert-mode also tries";
  if (!Message.empty())
    (Json ? errs() : outs())
        << '\n'
        << Message << ". Users report faults with it on some steppings.\n";
}

std::string findCommit() {
  if (!Commit.empty())
    return Commit;
  const std::string First = absolutePath(Paths.front());
  const auto Head = expectedToOptional(outputOf(
      {"git", "-C", sys::fs::is_directory(First) ? First : pathFrom(First, "."),
       "rev-parse", "HEAD"}));
  return Head ? StringRef(*Head).trim().str() : "";
}

Run describeRun(const Toolchain &Tools, const DeviceList &Found,
                ArrayRef<Result> Results) {
  Run R;
  R.Date = currentDate();
  R.Name = RunName.empty() ? R.Date : RunName;
  R.ToolchainName = ToolchainName;
  R.Compiler = Tools.Clang.Version;
  R.Plugin = Tools.PluginDigest;
  R.Tuner = COEXEC_VERSION;
  R.Runtime = Found.Devices.empty() ? "" : Found.Runtime;
  R.Commit = findCommit();
  char Host[256] = {};
  gethostname(Host, sizeof Host - 1);
  R.Machine = Host;
  append_range(R.Results, map_range(Results, idOf));
  return R;
}

std::vector<Result> tuneAll(RunContext &C, const KernelChoice &Choice,
                            std::vector<TuningInput> Inputs,
                            ArrayRef<Device> Devices) {
  std::vector<KernelState> All = takeShard(Inputs);
  C.IsShard = !Inputs.empty();
  if (BackendChoice == Backend::Model)
    Devices = {};
  // Of a project's sources, only those with a launch file can be timed.
  if (BackendChoice == Backend::Hip && any_of(All, [](const KernelState &S) {
        return S.Input.Spec.has_value();
      }))
    erase_if(All, [](const KernelState &S) {
      return S.Input.Project && !S.Input.Spec;
    });
  const size_t Timeable = partitionTimeable(All, Devices);
  finishPhase(modelAll(C, All));
  checkKernelsFound(C.Tools, Choice, All, Inputs);
  finishPhase(
      measureAll(C, MutableArrayRef(All).take_front(Timeable), Devices));
  std::vector<Result> Results;
  for (const KernelState &State : All)
    append_range(Results, State.Results);
  return Results;
}

} // namespace

int tuneCommand() {
  const TimingMethod Timing = methodFromOptions();
  InputRequest Request = requestFromOptions(Paths);
  const std::optional<Workload> Recorded = takeRecording(Request);
  if (Recorded)
    checkOptionsForRecording(Timing);
  addLds(Request);
  DeviceList Found;
  std::vector<Device> Devices;
  const bool FollowsRecording = Recorded && Request.Gpu.empty();
  const StringRef Arch =
      FollowsRecording ? processorOf(Recorded->Target) : Request.Gpu;
  if (BackendChoice != Backend::Model || Arch.empty()) {
    Found = findDevices();
    Devices = chooseDevices(
        Arch, FollowsRecording ? "the recording is from a" : "--arch is",
        Found);
  }
  if (!Devices.empty())
    Request.InstalledGpu = Devices.front().Target;
  else if (Recorded)
    Request.InstalledGpu = Recorded->Target;
  std::vector<TuningInput> Inputs = orExit(findInputs(Request));
  if (Recorded)
    warnOfOtherGpus(*Recorded, Inputs,
                    Devices.empty() ? Found.Devices : std::vector<Device>());
  Toolchain Tools = toolchainFromOptions(Inputs);
  Tools.Options.Launch = launchFromOptions();
  const auto Db =
      orExit(Store::open(StorePath, RequireCached ? Store::IfMissing::Fail
                                                  : Store::IfMissing::Create));

  const unsigned Threads = hardware_concurrency(Jobs).compute_thread_count();
  RunContext Context{
      Tools,          *Db,          Reuse,       RequireCached, Threads,
      CandidateNames, Thorough,     ExpertMode,  Timing,        Budget,
      gpuTimeout(),   JobDirectory, showProgress};
  Context.Recorded = Recorded ? &*Recorded : nullptr;
  Context.Warn = warn;
  const std::vector<Result> Results =
      tuneAll(Context, Request.Kernels, std::move(Inputs), Devices);
  if (!Results.empty() && !RequireCached)
    orExit(Db->add({Results, {describeRun(Tools, Found, Results)}}));

  std::vector<KernelResults> Kernels = groupByKernel(Results);
  sortByCost(Kernels);
  const bool Succeeded = reportFailures(Kernels);
  warnOfViolations(Kernels);
  if (Json)
    outs() << formatv("{0:2}\n", standingsAsJson(Kernels));
  else
    printStandings(Kernels, ShowAll, outs());
  mentionExpertMode(Kernels);
  return Succeeded ? 0 : 1;
}

} // namespace coexec::tune
