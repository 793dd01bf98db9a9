//===- FrontEnd.cpp - Compiles a source to bitcode, once ------------------===//

#include "coexec/Tune/Compile/FrontEnd.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Model/Targets.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/TunedFile.h"
#include "coexec/Tune/Compile/NamedFiles.h"
#include "coexec/Tune/Compile/PragmaMacros.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr uint64_t MaxIrMebibytes = 2048;

/// Clang's driver and hipcc add the flags in these to every compile.
constexpr const char *FlagVariables[] = {"CCC_OVERRIDE_OPTIONS",
                                         "HIPCC_COMPILE_FLAGS_APPEND",
                                         "HIPCC_LINK_FLAGS_APPEND"};

/// ROCm before 6.3 cannot load version 6. Generic targets and gfx1250's
/// clusters exist only from that version.
std::string codeObjectFlag(StringRef Gpu) {
  const bool NeedsSix = isGeneric(Gpu) || Gpu.starts_with("gfx125");
  return NeedsSix ? "-mcode-object-version=6" : "-mcode-object-version=5";
}

CommandLine irFlags(StringRef Gpu) {
  return {"-x",
          "ir",
          "--target=amdgcn-amd-amdhsa",
          "-mcpu=" + Gpu.str(),
          "-O3",
          codeObjectFlag(Gpu),
          "-nogpulib",
          "-Wno-override-module",
          "-Xclang",
          "-disable-llvm-passes"};
}

CommandLine hipFlags(const TuningInput &Input, const Compiler &Clang) {
  CommandLine Flags = {"-x", "hip", "--offload-arch=" + Input.Gpu,
                       "--offload-device-only", "--no-gpu-bundle-output"};
  if (!Input.Project)
    Flags.insert(Flags.end(), {"-O3", codeObjectFlag(Input.Gpu)});
  // A compilation unit ID would make otherwise identical code objects differ.
  Flags.emplace_back("-fuse-cuid=none");
  // The winner has to be chosen on the IR that an ordinary build ends up with.
  if (Clang.generatesAtLinkTime())
    Flags.emplace_back("-foffload-lto");
  if (Input.Project) {
    append_range(Flags, Input.Project->Flags);
    // The host's flags go unused, which -Werror would refuse.
    Flags.emplace_back("-w");
  }
  return Flags;
}

/// HIP's headers up to 6.4 need a macro that Clang 22 no longer defines.
CommandLine waveSizeMacros(StringRef Gpu) {
  const std::string Size = Gpu.starts_with("gfx9") ? "=64" : "=32";
  return {"-D__AMDGCN_WAVEFRONT_SIZE" + Size,
          "-D__AMDGCN_WAVEFRONT_SIZE__" + Size};
}

std::vector<std::string> configurationFiles(StringRef Printed) {
  std::vector<std::string> Files;
  for (StringRef Line : split(Printed, '\n'))
    if (Line.consume_front("Configuration file: "))
      Files.emplace_back(Line);
  return Files;
}

std::string withSettings(const std::string &Digest,
                         const AttributeMap &Settings) {
  // Stored keys have it twice.
  std::string Key = Digest + Digest;
  for (const auto &[Name, Value] : Settings)
    Key += join_items('\n', "", Name, Value) + digestFilesAmong(Value);
  return Settings.empty() ? Digest : digestOf(Key);
}

bool isDeviceFrontEnd(const CommandLine &Job) {
  return is_contained(Job, "-cc1") && is_contained(Job, "-fcuda-is-device");
}

CompileResult runCompiler(CommandLine Args, const std::string &Output,
                          Seconds Timeout) {
  Args.insert(Args.end(), {"-fno-crash-diagnostics", "-o", Output});
  Expected<ProcessResult> Run = runCommand(Args, "", Timeout);
  if (!Run)
    return {JobStatus::NotRun, toString(Run.takeError())};
  if (Run->succeeded())
    return {};
  std::string Detail = "the compiler failed: " + Run->describeFailure();
  // The driver names the signal only after the whole dump of the stack.
  constexpr StringRef Ending = "unable to execute command: ";
  if (const StringRef Signal = StringRef(Run->Errors).split(Ending).second;
      !Signal.empty() && !StringRef(Detail).contains(Ending))
    Detail += ("\n" + Ending + Signal.split('\n').first).str();
  return {Run->TimedOut ? JobStatus::CompileTimeout : JobStatus::CompileError,
          Detail};
}

} // namespace

CompileResult compileToImage(const CommandLine &Args, Seconds Timeout) {
  // The launcher has to read the compiler's output, so that is a file.
  TemporaryFile Output;
  if (Error E = Output.create("hsaco"))
    return {JobStatus::NotRun, toString(std::move(E))};
  CompileResult Compiled =
      runCompiler(Args, absolutePath(Output.path()), Timeout);
  if (Compiled.isOk())
    if (Error E = readFile(Output.path(), MaxBinaryBytes >> 20)
                      .moveInto(Compiled.Image))
      return {JobStatus::NotRun, toString(std::move(E))};
  return Compiled;
}

FrontEnd::FrontEnd(const Compiler &Clang, const TuningInput &Input,
                   const CompileOptions &Options)
    : Clang(Clang), Input(Input), Options(Options), Args{Clang.Path},
      KeyFlags(Input.isIr() ? irFlags(Input.Gpu) : hipFlags(Input, Clang)) {
  if (Input.Project)
    Args.insert(Args.end(), {"-working-directory", Input.Project->Directory});
  append_range(Args, KeyFlags);
  for (StringRef Flag : Input.Spec ? Input.Spec->Flags : CommandLine()) {
    KeyFlags.emplace_back(Flag);
    Args.push_back(Flag.size() > 2 && Flag.consume_front("-I")
                       ? "-I" + absolutePath(pathFrom(Input.Path, Flag))
                       : Flag.str());
  }
  append_range(Args, Options.Flags);
  append_range(KeyFlags, Options.Flags);
  for (const char *Variable : FlagVariables)
    if (const char *Flags = std::getenv(Variable))
      KeyFlags.push_back(join_items('=', Variable, Flags));
  // The path counts too, since it is among a result's attributes.
  if (!Options.ModelFile.empty())
    KeyFlags.insert(KeyFlags.end(), {Options.ModelFile, Options.ModelDigest});
  // Clang would read a leading '-' as a flag, and '@' as a response file.
  Args.push_back(Input.Project                        ? Input.Project->Source
                 : sys::path::is_absolute(Input.Path) ? Input.Path
                                                      : "./" + Input.Path);
}

Expected<std::string> FrontEnd::preprocess() const {
  CommandLine WithFlags = Args;
  // Without a fixed date, __TIME__ would give every run a new key.
  WithFlags.insert(WithFlags.end(), {"-Xclang", "-source-date-epoch", "-Xclang",
                                     "0", "-E", "-P", "-dD", "-o", "-"});
  Expected<std::string> Text = outputOf(WithFlags, "", Options.Timeout);
  if (!Text)
    return Text;
  return keepMacrosOfPragmas(*Text);
}

/// Adds the flags that the headers need, and returns the preprocessed source.
/// Falls back to Clang's builtins alone where it finds no ROCm for this GPU.
Expected<std::string> FrontEnd::settleHeaders() {
  Expected<std::string> Text = preprocess();
  if (Text && !Input.Project &&
      StringRef(*Text).contains("__AMDGCN_WAVEFRONT_SIZE")) {
    append_range(Args, waveSizeMacros(Input.Gpu));
    return preprocess();
  }
  if (Text)
    return Text;
  const std::string Message = toString(Text.takeError());
  if (!StringRef(Message).contains("-nogpu"))
    return createStringError(Message);
  UsesRocm = false;
  Args.insert(Args.end(), {"-nogpuinc", "-nogpulib"});
  Expected<std::string> Bare = preprocess();
  if (!Bare)
    return createStringError(toString(Bare.takeError()) +
                             "\nThat was without ROCm, since " + Message);
  return Bare;
}

Error FrontEnd::prepareIr(std::string &Key) {
  Expected<FileContents> File = openFile(Args.back(), MaxIrMebibytes);
  if (!File)
    return createFileError(Input.Path, File.takeError());
  const StringRef Ir = (*File)->getBuffer();
  TextDigest = digestOf(Ir);
  Key += TextDigest + digestFilesMarkedIn(Ir) +
         digestFilesAmong(
             withResponseFiles(ArrayRef(Args).drop_front().drop_back()));
  BackEndArgs = Args;
  return Error::success();
}

/// All else that the job's flags ask for is in the IR by then.
void FrontEnd::takeBackEndFlags(const CommandLine &Job) {
  // hipcc would add HIP's flags to a compile of IR.
  BackEndArgs = {sys::path::filename(Clang.Path).starts_with("hipcc")
                     ? Job.front()
                     : Clang.Path};
  append_range(BackEndArgs, irFlags(Input.Gpu));
  const StringRef Version = suffixOf(Job, "-mcode-object-version=");
  erase(BackEndArgs, codeObjectFlag(Input.Gpu));
  if (!Version.empty())
    BackEndArgs.push_back("-mcode-object-version=" + Version.str());
  const StringRef Level = suffixOf(Job, "-O");
  Optimises = !Level.empty() && Level != "0";
  BackEndArgs.push_back(Optimises ? "-O" + Level.str() : "-O0");
  for (const auto &[Flag, Value] : zip(Job, drop_begin(Job)))
    if (Flag == "-mllvm" || Flag == "-target-feature")
      BackEndArgs.insert(BackEndArgs.end(),
                         {"-Xclang", Flag, "-Xclang", Value});
  OptimisesInLinker = !is_contained(Job, "-emit-obj");
  // lld is never told of it. The launcher passes it on to our back end.
  FusesInBackEnd =
      !OptimisesInLinker && suffixOf(Job, "-ffp-contract=") == "fast";
  if (FusesInBackEnd)
    BackEndArgs.insert(BackEndArgs.end(), {"-Xclang", "-ffp-contract=fast"});
}

Error FrontEnd::prepareSource(std::string &Key) {
  Expected<std::string> Text = settleHeaders();
  if (!Text)
    return Text.takeError();
  TextDigest = digestOf(*Text);
  MayHaveWantedKernel = Input.Kernels.mayBeIn(*Text);
  CommandLine Asking = Args;
  Asking.emplace_back("-###");
  Expected<ProcessResult> Asked = runCommand(Asking, "", Options.Timeout);
  if (!Asked)
    return Asked.takeError();
  const launch::DriverPlan Plan = launch::readDriverPlan(Asked->Errors);
  const auto Job = find_if(Plan.Jobs, isDeviceFrontEnd);
  if (Job == Plan.Jobs.end())
    return createStringError(
        "the compiler shows no job for the GPU under -###; " +
        Asked->describeFailure());
  takeBackEndFlags(*Job);
  const StringRef Directory =
      Input.Project ? StringRef(Input.Project->Directory) : "";
  Key += *Text + digestFilesMarkedIn(*Text) +
         digestFilesAmong(ArrayRef(*Job).drop_front().drop_back(), Directory) +
         digestFilesAmong(configurationFiles(Asked->Errors), Directory);
  for (const StringRef Flag : KeyFlags)
    if (Flag.starts_with('@'))
      Key += digestFilesAmong(Flag.drop_front().str(), Directory);
  return Error::success();
}

Error FrontEnd::prepare() {
  const std::scoped_lock Held(Lock);
  if (!Preparation) {
    std::string Key = join(KeyFlags, StringRef("\0", 1)) + '\n';
    Preparation = toString(Input.isIr() ? prepareIr(Key) : prepareSource(Key));
    Digest =
        withSettings(withSettings(digestOf(Key), settings()), Options.Launch);
    OwnStrategy = suffixOf(BackEndArgs, "-amdgpu-sched-strategy=");
    if (!isKnownStrategy(OwnStrategy))
      OwnStrategy.clear();
  }
  return Preparation->empty() ? Error::success()
                              : createStringError(*Preparation);
}

CompileResult FrontEnd::writeBitcode() {
  if (Input.Project && !Optimises)
    return {JobStatus::CompileError,
            "the project does not optimise it, so nothing schedules it; for "
            "CMake, set CMAKE_BUILD_TYPE to Release"};
  if (Error E = Bitcode.create("bc"))
    return {JobStatus::NotRun, toString(std::move(E))};
  BackEndArgs.push_back(absolutePath(Bitcode.path()));
  CompileResult Written = runCompiler(bitcodeCommand(OptimisesInLinker),
                                      BackEndArgs.back(), Options.Timeout);
  if (!Written.isOk())
    return Written;
  return FusesInBackEnd ? buildStockFromSource() : checkUnedited();
}

/// Instructions are fused before any strategy runs, so stock's code tells
/// whether the bitcode will do for the candidates.
CompileResult FrontEnd::buildStockFromSource() {
  CompileResult Whole = compileToImage(Args, Options.Timeout);
  if (!Whole.isOk())
    return Whole;
  CompilesFromSource =
      compileToImage(BackEndArgs, Options.Timeout).Image != Whole.Image;
  const CompileResult Unedited = checkUnedited();
  if (Unedited.isOk())
    StockBuild = std::move(Whole);
  return Unedited;
}

CommandLine FrontEnd::bitcodeCommand(bool IsLinked) const {
  // The order of a value's uses breaks ties in the back end.
  CommandLine Command = Args;
  if (!IsLinked)
    Command.insert(Command.end(),
                   {"-c", "-emit-llvm", "-Xclang", "-emit-llvm-uselists"});
  else // Each partition would overwrite the one before.
    Command.insert(Command.end(), {"-Xoffload-linker", "--lto-emit-llvm",
                                   "-Xoffload-linker", "--lto-partitions=1"});
  if (IsLinked && Clang.Major >= 22)
    Command.insert(Command.end(), {"-Xoffload-linker",
                                   "--plugin-opt=-preserve-bc-uselistorder"});
  return Command;
}

/// Where lld generates the code it optimises again, and what comes out depends
/// on how the compile before it was optimised.
std::vector<CommandLine> FrontEnd::otherBuilds() const {
  // A project says how it builds, except that -foffload-lto stands in for the
  // flags that defer code generation.
  if (Input.isIr() ||
      (Input.Project && !is_contained(Input.Project->Flags, "-foffload-lto")))
    return {};
  std::vector<CommandLine> Commands;
  const auto Add = [&](bool IsLinked, const CommandLine &Flags) {
    append_range(Commands.emplace_back(bitcodeCommand(IsLinked)), Flags);
  };
  if (!OptimisesInLinker)
    Add(true, {"-foffload-lto"});
  else if (!Input.Project)
    Add(false, {"-fno-offload-lto"});
  Add(true, {"-fno-offload-lto", "-fgpu-rdc", "--hip-link"});
  // The new offload driver: with -fgpu-rdc from Clang 23, and without it in 22.
  if (Clang.generatesAtLinkTime())
    Add(true, {"-foffload-lto", "-fgpu-rdc", "--hip-link"});
  else if (Clang.Major == 22)
    Add(true, {"-fno-offload-lto", "-fgpu-rdc", "--hip-link", "-Xclang",
               "-mllvm", "-Xclang", "-amdgpu-internalize-symbols"});
  return Commands;
}

/// A project's keys may be minutes old by the time that it is compiled, and
/// what an edited source gives must not be stored under them.
CompileResult FrontEnd::checkUnedited() const {
  Expected<std::string> Now =
      Input.isIr() ? digestOfFile(Args.back()) : preprocess();
  if (!Now)
    return {JobStatus::NotRun, toString(Now.takeError())};
  if ((Input.isIr() ? *Now : digestOf(*Now)) != TextDigest)
    return {JobStatus::NotRun, "it was edited during the run"};
  return {};
}

CompileResult FrontEnd::run(CommandLine &BackEnd) {
  const std::scoped_lock Held(Lock);
  COEXEC_ASSERT(Preparation == "", "it has been prepared");
  if (Input.isIr() || (CompilesFromSource && Translation->isOk()))
    Translation = checkUnedited();
  else if (!Translation)
    Translation = writeBitcode();
  BackEnd = CompilesFromSource ? Args : BackEndArgs;
  return *Translation;
}

const CompileResult &FrontEnd::stock() {
  const std::scoped_lock Held(Lock);
  if (StockBuild)
    return *StockBuild;
  CommandLine BackEnd;
  const CompileResult Translated = run(BackEnd); // It may build stock too.
  if (!StockBuild)
    StockBuild = Translated.isOk() ? compileToImage(BackEnd, Options.Timeout)
                                   : Translated;
  return *StockBuild;
}

AttributeMap FrontEnd::entryFor(StringRef Candidate, const KernelLaunch &Launch,
                                StringRef Trips) const {
  AttributeMap Entry =
      attributesOf(Candidate, Launch.DynamicLds, Options.ModelFile);
  // A recording also knows when there is none.
  if (!Launch.Shapes.empty())
    Entry.emplace("coexec-dynamic-lds", utostr(Launch.DynamicLds));
  if (const uint64_t Size = Launch.blockSize())
    Entry.emplace("coexec-block-size", utostr(Size));
  Entry.insert(Options.Launch.begin(), Options.Launch.end());
  if (!Trips.empty())
    Entry.emplace("coexec-trips", Trips);
  // Stock is the user's own build, with the strategy that its flags choose.
  if (Candidate.starts_with(Stock) && !OwnStrategy.empty())
    Entry[StrategyAttribute.str()] = OwnStrategy;
  return Entry;
}

const KernelCodes &FrontEnd::kernels() {
  const std::scoped_lock Held(Lock);
  if (!Kernels)
    addKernelCodes(BackEndArgs.back(), Kernels.emplace(),
                   Input.Kernels.Recorded);
  return *Kernels;
}

const KernelCodes &FrontEnd::kernelsInAnyBuild() {
  const KernelCodes &Tuned = kernels();
  const std::scoped_lock Held(Lock);
  if (KernelsInAnyBuild)
    return *KernelsInAnyBuild;
  KernelCodes All = Tuned;
  // A source that cannot be built in some way needs no digest for it.
  for (const CommandLine &Command : otherBuilds())
    if (TemporaryFile Other;
        !Tuned.empty() && !errorToBool(Other.create("bc")) &&
        runCompiler(Command, absolutePath(Other.path()), Options.Timeout)
            .isOk())
      addKernelCodes(Other.path(), All);
  const bool IsSameSource = All == Tuned || checkUnedited().isOk();
  return KernelsInAnyBuild.emplace(IsSameSource ? All : Tuned);
}

} // namespace coexec::tune
