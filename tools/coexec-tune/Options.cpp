//===- Options.cpp - Commands, and their shared options -------------------===//

#include "Options.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/TargetId.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Store/Dump.h"
#include "coexec/Tune/Worker/Client.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace coexec::tune {

Commands &commands() {
  static Commands All;
  return All;
}

cl::opt<std::string>
    StorePath("store", cl::sub(commands().Run), cl::sub(commands().Export),
              cl::sub(commands().Dump), cl::sub(commands().Load),
              cl::sub(commands().Runs), cl::sub(commands().Compare),
              cl::init("coexec-tune.db"), cl::value_desc("file"),
              cl::desc("The store (default: coexec-tune.db)"));
cl::opt<std::string> PluginPath("plugin", cl::sub(commands().Run),
                                cl::sub(commands().Profile),
                                cl::sub(commands().Doctor),
                                cl::value_desc("file"),
                                cl::desc("Another build of libCoExec.so"));
cl::opt<bool>
    AllowForks("allow-forks", cl::sub(commands().Run),
               cl::sub(commands().Profile), cl::sub(commands().Doctor),
               cl::desc("Let coexec-cc take IR from an unaudited Clang"));
cl::opt<bool> Json("json", cl::sub(commands().Run), cl::sub(commands().Compare),
                   cl::sub(commands().Replay),
                   cl::desc("Print JSON instead of a table"));
cl::list<unsigned> DeviceIndices("device", cl::sub(commands().Run),
                                 cl::sub(commands().Replay),
                                 cl::sub(commands().Profile),
                                 cl::sub(commands().Selftest),
                                 cl::CommaSeparated, cl::value_desc("index"),
                                 cl::desc("As `devices` numbers them"));
cl::list<std::string>
    CandidateNames("candidate", cl::sub(commands().Run),
                   cl::sub(commands().Profile), cl::value_desc("name"),
                   cl::desc("Such as max-ilp, coexec or coexec:effort=max"));

namespace {

cl::SubCommandGroup Compiling{&commands().Run, &commands().Init,
                              &commands().Profile};

} // namespace

cl::list<std::string>
    KernelNames("kernel", cl::sub(Compiling), cl::value_desc("name"),
                cl::desc("Only the kernels with this name, or that fit this "
                         "pattern; it may be repeated"));

namespace {

cl::opt<std::string>
    Arch("arch", cl::sub(Compiling), cl::value_desc("gpu"),
         cl::desc("Such as gfx950 or gfx942:xnack- (default: what the project "
                  "or the IR names, or else the GPU present)"));
cl::opt<std::string>
    Project("project", cl::sub(Compiling), cl::value_desc("folder"),
            cl::desc("Take the sources' flags from this build folder or "
                     "compile_commands.json"));
cl::opt<std::string>
    CompilerName("compiler", cl::sub(Compiling), cl::value_desc("program"),
                 cl::desc("The Clang to compile with (default: the project's, "
                          "or ROCm's, or that of our LLVM)"));
cl::list<std::string> Includes("I", cl::sub(Compiling), cl::Prefix,
                               cl::value_desc("directory"),
                               cl::desc("Where to look for headers"));
cl::list<std::string> Macros("D", cl::sub(Compiling), cl::Prefix,
                             cl::value_desc("name[=value]"),
                             cl::desc("A macro to define"));
cl::list<std::string> Flags("flag", cl::sub(Compiling),
                            cl::desc("One more flag for the compiler"));
cl::opt<std::string>
    ModelFile("model", cl::sub(commands().Run), cl::sub(commands().Profile),
              cl::value_desc("file"),
              cl::desc("Schedule and judge under this model file, such as one "
                       "from `coexec-analyze --fit`"));
cl::opt<unsigned> CompileTimeout("compile-timeout", cl::sub(Compiling),
                                 cl::init(600), cl::value_desc("seconds"),
                                 cl::desc("For each compile (default: 600)"));
cl::opt<double>
    GpuTimeout("timeout", cl::sub(commands().Run), cl::sub(commands().Replay),
               cl::sub(commands().Selftest), cl::init(30),
               cl::value_desc("seconds"),
               cl::desc("After which a launch has hung (default: 30)"));
cl::opt<TimingMode>
    Mode("mode", cl::sub(commands().Run), cl::desc("What a sample is"),
         cl::values(clEnumValN(TimingMode::Latency, "latency",
                               "One launch (default)"),
                    clEnumValN(TimingMode::Throughput, "throughput",
                               "Launches back to back")));
cl::opt<bool> Cold("cold", cl::sub(commands().Run),
                   cl::desc("Flush the caches before each sample (default: "
                            "for latency only)"));
cl::opt<unsigned> Rounds("rounds", cl::sub(commands().Run),
                         cl::sub(commands().Profile),
                         cl::sub(commands().Selftest),
                         cl::init(TimingMethod().Rounds),
                         cl::value_desc("count"),
                         cl::desc("Samples of each build (default: 48)"));

} // namespace

CompileOptions compileOptions() {
  CompileOptions Options;
  Options.Flags = preprocessorFlags();
  append_range(Options.Flags, Flags);
  Options.Timeout = Seconds(CompileTimeout.getValue());
  return Options;
}

/// One run has one toolchain, so the first source's compiler serves for all.
std::string compilerFor(ArrayRef<TuningInput> Inputs) {
  if (!CompilerName.empty())
    return CompilerName;
  std::string First;
  for (const TuningInput &Input : Inputs) {
    if (!Input.Project)
      continue;
    const std::string &Own = Input.Project->Compiler;
    if (First.empty())
      First = Own;
    if (Own != First &&
        realPath(findProgram(Own)) != realPath(findProgram(First))) {
      warn("the project compiles '" + Twine(Input.Path) + "' with '" + Own +
           "', but this run takes '" + First + "' for every source");
      break;
    }
  }
  return First;
}

InputRequest requestFromOptions(std::vector<std::string> Paths) {
  InputRequest Request{std::move(Paths), Project, "", "", {KernelNames}};
  if (Arch.empty())
    return Request;
  if (Arch.getNumOccurrences() > 1)
    warn("only the last --arch counts; run once for each GPU");
  Expected<TargetId> Target = TargetId::parse(Arch);
  if (!Target)
    exitWithError("--arch: " + toString(Target.takeError()));
  Request.Gpu = Target->str();
  return Request;
}

std::optional<Workload> takeRecording(InputRequest &Request) {
  std::vector<std::string> &Paths = Request.Paths;
  const auto Found = find_if(Paths, Recording::isAt);
  if (Found == Paths.end())
    return std::nullopt;
  if (count_if(Paths, Recording::isAt) > 1)
    exitWithError(
        "give one recording; the store keeps the results of each run");
  if (Paths.size() == 1)
    exitWithError(
        "a recording has no sources; name the build folder too, as in "
        "`coexec-tune run build " +
        *Found + "`");
  Workload Recorded =
      orExit(Workload::read(*Found, Request.Gpu, Request.Kernels));
  for (const StringRef Other : Recorded.OtherTargets)
    warn("the recording's launches on " + Other +
         " are left out; tune them in a run with --arch " + Other);
  Paths.erase(Found);
  Request.Kernels = {.Recorded = Recorded.launches()};
  Request.ReadsLaunchFiles = false;
  return Recorded;
}

CommandLine preprocessorFlags() {
  CommandLine All;
  for (const std::string &Directory : Includes)
    All.push_back("-I" + absolutePath(Directory));
  for (const std::string &Macro : Macros)
    All.push_back("-D" + Macro);
  return All;
}

Toolchain toolchainFromOptions(ArrayRef<TuningInput> Inputs) {
  for (const std::string &Name : CandidateNames)
    orExit(checkCandidate(Name));
  Toolchain Tools =
      orExit(Toolchain::find(compilerFor(Inputs), PluginPath, AllowForks));
  Tools.Options = compileOptions();
  if (!ModelFile.empty())
    orExit(Tools.useModelFile(ModelFile));
  std::set<std::string> Missing;
  for (const TuningInput &Input : Inputs) {
    std::string Path = ModelFile;
    if (Path.empty() && Input.Project &&
        Input.Project->Settings.contains("coexec-model"))
      Path = Input.Project->Settings.at("coexec-model");
    if (const Gpu *G = findGpu(Input.Gpu))
      Missing.insert(describeMissingSection(*G, Path));
  }
  Missing.erase("");
  for_each(Missing, warn);
  return Tools;
}

TimingMethod methodFromOptions() {
  if (Rounds < MinRounds || Rounds > MaxRounds)
    exitWithError("--rounds must be from " + Twine(MinRounds) + " to " +
                  Twine(MaxRounds));
  if (!(GpuTimeout > 0 && gpuTimeout() < Forever))
    exitWithError("--timeout must be a positive number of seconds");
  return TimingMethod{
      Mode, Cold.getNumOccurrences() != 0 ? Cold : Mode == TimingMode::Latency,
      Rounds};
}

Seconds gpuTimeout() { return Seconds(GpuTimeout.getValue()); }

std::vector<Device> devicesFromOptions(const DeviceList &Found) {
  if (Found.Devices.empty())
    exitWithError("there is no AMD GPU to run on: " + Found.WhyEmpty);
  for (const unsigned Index : DeviceIndices)
    if (Index >= Found.Devices.size())
      exitWithError("--device " + Twine(Index) +
                    ": HIP numbers its devices from 0 to " +
                    Twine(Found.Devices.size() - 1));
  std::vector<Device> Chosen;
  for (const auto &[Index, D] : enumerate(Found.Devices))
    if (DeviceIndices.empty() || is_contained(DeviceIndices, Index))
      Chosen.push_back(D);
  return Chosen;
}

Device deviceFromOptions() {
  if (DeviceIndices.size() > 1)
    exitWithError("give one --device");
  return devicesFromOptions(findDevices()).front();
}

void exitUnlessOk(const JobReply &Reply) {
  if (Reply.Status != JobStatus::Ok)
    exitWithError(nameOf(Reply.Status) + ": " + Reply.Detail);
}

OpenedStore storeFromOptions() {
  OpenedStore Opened{orExit(Store::open(StorePath, Store::IfMissing::Fail)),
                     {}};
  Opened.Runs = orExit(readRuns(*Opened.Db));
  return Opened;
}

void checkOutput(StringRef Path, StringRef Kind,
                 function_ref<bool(StringRef)> IsOfKind) {
  if (Store::isStore(Path))
    exitWithError("'" + Path + "' is a store, and would be overwritten");
  if (Path != "-" && !isStream(Path) && sys::fs::is_regular_file(Path)) {
    const auto Old = expectedToOptional(openFile(Path, MaxDumpMebibytes));
    if (!Old ||
        ((*Old)->getBufferSize() != 0 && !IsOfKind((*Old)->getBuffer())))
      exitWithError("'" + Path + "' is not " + Kind +
                    ", and would be overwritten; remove it, or name another");
  }
}

void saveOutput(StringRef Path, StringRef Bytes, StringRef Kind,
                function_ref<bool(StringRef)> IsOfKind) {
  checkOutput(Path, Kind, IsOfKind);
  orExit(writeFile(Path, Bytes));
}

std::string quotedForShell(StringRef Word) {
  const auto IsPlain = [](char C) {
    return isAlnum(C) || StringRef("+,-./:=_").contains(C);
  };
  if (all_of(Word, IsPlain))
    return Word.str();
  return "'" + join(split(printable(Word), '\''), "'\\''") + "'";
}

void warn(const Twine &Message) {
  errs() << "coexec-tune: warning: " + printableLines(Message.str()) + "\n";
}

} // namespace coexec::tune
