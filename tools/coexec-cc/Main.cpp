//===- Main.cpp - A launcher for HIP compilers that cannot load us --------===//
//
//   coexec-cc clang++ -x hip -O3 --offload-arch=gfx942 -c kernel.hip
//
// After each of the compiler's jobs that generates code for a GPU, it tries our
// back end on the same input, and leaves the better output for the next job.
//
// Compile.h has how, and Caching.h how we work beside ccache and sccache.
//
//===----------------------------------------------------------------------===//

#include "Caching.h"
#include "Compile.h"
#include "ScratchDirectory.h"
#include "StandIn.h"
#include "llvm/Config/llvm-config.h"
#include <sysexits.h>

using namespace coexec;
using namespace coexec::launch;
using namespace llvm;

namespace {

constexpr StringRef Usage =
    R"(usage: coexec-cc [options] [ccache | sccache] COMPILER ARGUMENT...

Runs a Clang-based HIP compiler, and replaces its GPU code with CoExec's where that is safe and faster.

  --allow-forks   Take IR from an unaudited Clang too, whose workarounds may be lost
  --opt-in        Schedule only the kernels that are marked, or that -coexec-tuned lists
  --force         Take CoExec's code even if the model finds it no faster, and fail if that is not safe
  --verbose       Say what was gained, with the scheduler's remarks
  -coexec-*       The scheduler's settings; see coexec-llc --help
  -amdgpu-*, -pass-remarks*
                  LLVM's flags, for our back end alone
  --help, --version
)";

bool isBackEndOption(StringRef Option) {
  const StringRef Name = Option.ltrim('-');
  return Name.starts_with("coexec-") || Name.starts_with("amdgpu-") ||
         Name.starts_with("pass-remarks");
}

Expected<Request> readRequest(ArrayRef<std::string> Arguments) {
  const ArrayRef<std::string> All = Arguments;
  Options Asked;
  for (; !Arguments.empty() && Arguments.front().starts_with('-');
       Arguments = Arguments.drop_front()) {
    const StringRef Option = Arguments.front();
    if (Option == "--allow-forks")
      Asked.AllowForks = true;
    else if (Option == "--force")
      Asked.Force = true;
    else if (Option == "--opt-in")
      Asked.OptIn = true;
    else if (Option == "--verbose")
      Asked.Verbose = true;
    else if (isBackEndOption(Option))
      Asked.Settings.emplace_back(Option);
    else
      return createStringError("there is no option '" + Option +
                               "'; see --help");
  }
  if (Arguments.empty())
    return createStringError("name a compiler; see --help");
  if (findProgram(Arguments.front()).empty())
    return createStringError("there is no program '" + Arguments.front() + "'");
  StringRef TunedPath;
  for (StringRef Setting : Asked.Settings)
    if (Setting = Setting.ltrim('-'); Setting.consume_front("coexec-tuned="))
      TunedPath = Setting;
  if (!TunedPath.empty())
    if (Error E = TunedFile::read(TunedPath).moveInto(Asked.Tuned))
      return E;
  return Request{std::move(Asked), All.drop_back(Arguments.size()), Arguments};
}

Expected<int> runAsLinker(StringRef OurPath, const CommandLine &Arguments) {
  Expected<Handover> Given = readHandover(OurPath);
  if (!Given)
    return Given.takeError();
  const bool IsForGpu = isDeviceLink(withResponseFiles(Arguments));
  CommandLine Whole = Given->Options;
  Whole.push_back(IsForGpu ? Given->DeviceLinker : Given->HostLinker);
  append_range(Whole, Arguments);
  Expected<Request> Link = readRequest(Whole);
  if (!Link)
    return Link.takeError();
  return IsForGpu ? linkForGpu(*Link, Given->Version, OurPath)
                  : run(Link->Command);
}

/// For a cache behind the launcher. No cache stores a compile that fails, so
/// that is how we end if another try may give other code.
Expected<int> runAsCompiler(StringRef OurPath, const CommandLine &Arguments,
                            const std::string &Directory) {
  CommandLine Whole;
  if (Error E = readCompilerHandover(OurPath).moveInto(Whole))
    return E;
  const size_t OptionCount = Whole.size() - 1;
  const auto IsDigest = [](StringRef Word) {
    return Word.starts_with(DigestFlag);
  };
  copy_if(Arguments, std::back_inserter(Whole), std::not_fn(IsDigest));
  // The cache is asking about the compiler, or about the source.
  if (none_of(Arguments, IsDigest) || is_contained(Arguments, "-E"))
    return run(ArrayRef(Whole).drop_front(OptionCount));
  Expected<Request> Compile = readRequest(Whole);
  if (!Compile)
    return Compile.takeError();
  Expected<DriverPlan> Plan = askDriver(Compile->Command, Directory);
  if (!Plan)
    return Plan.takeError();
  Expected<Outcome> Done = runCompiler(*Compile, *Plan, Directory);
  if (!Done)
    return Done.takeError();
  return Done->MayPass ? EX_TEMPFAIL : Done->Code;
}

Expected<int> preprocessForCache(const Request &Compile,
                                 const DriverPlan &Plan) {
  if (const int Code = run(Compile.Command); Code != 0)
    return Code;
  const std::string Output =
      valueOf(withResponseFiles(Compile.Command), "-o").str();
  if (Error E = inputsForCache(Compile.Flags, Compile.Command.front(), Plan)
                    .addToPreprocessed(Output.empty() ? "-" : Output))
    return E;
  return 0;
}

Expected<Outcome> compileWithCache(const Request &Compile,
                                   const CommandLine &Cache,
                                   const DriverPlan &Plan,
                                   const std::string &Directory) {
  if (!Cache.empty() && !writesSideFiles(Compile.Flags)) {
    Expected<CommandLine> Cached =
        throughCache({Cache, Compile.Command}, Compile.Flags, Plan, Directory);
    if (!Cached)
      return Cached.takeError();
    if (const int Code = run(*Cached); Code != EX_TEMPFAIL)
      return Outcome{Code};
    errs() << "coexec-cc: that may pass, so it tries again without the cache\n";
  }
  return runCompiler(Compile, Plan, Directory);
}

Expected<int> runAsLauncher(ArrayRef<std::string> Arguments,
                            const std::string &Directory) {
  const std::optional<CompilerCache> Front = cacheInFront();
  // sccache tries its compiler with no argument but its own.
  if (Front && !Front->isCcache() && !Arguments.empty() &&
      is_contained({"-E", "-vV"}, Arguments.front()))
    return createStringError("sccache cannot run coexec-cc as its compiler; "
                             "run 'coexec-cc sccache COMPILER ...'");
  if (Error E = Front ? checkCacheInFront(*Front) : Error::success())
    return E;
  Request Compile;
  Unwrapped Parts;
  DriverPlan Plan;
  if (Error E = readRequest(Arguments).moveInto(Compile))
    return E;
  if (Error E = unwrap(Compile.Command).moveInto(Parts))
    return E;
  const CommandLine AsGiven = std::exchange(Compile.Command, Parts.Compile);
  if (Error E = askDriver(Compile.Command, Directory).moveInto(Plan))
    return E;
  if (Front && is_contained(withResponseFiles(Compile.Command), "-E"))
    return preprocessForCache(Compile, Plan);
  if (!generatesGpuCode(Plan))
    return run(AsGiven);

  Expected<Outcome> Done = compileWithCache(
      Compile, Front ? CommandLine() : Parts.Cache, Plan, Directory);
  if (!Done)
    return Done.takeError();
  if (Done->Code != 0)
    return Done->Code;
  if (Error E = Done->MayPass ? arrangeRetry(Compile.Flags, Plan, Front)
                              : listInputs(inputsOf(Compile.Flags), Plan))
    return E;
  return 0;
}

} // namespace

int main(int Count, char **Given) {
  const CommandLine Arguments(Given + 1, Given + Count);
  const ExitOnError Exit("coexec-cc: error: ");
  if (isLinkerStandIn(Given[0]))
    return Exit(runAsLinker(Given[0], Arguments));
  const bool IsCompiler = isCompilerStandIn(Given[0]);
  if (const StringRef First = Count > 1 ? Given[1] : "";
      !IsCompiler && (First == "--help" || First == "--version")) {
    outs() << (First == "--help" ? Usage
                                 : "coexec-cc " COEXEC_VERSION
                                   ", LLVM version " LLVM_VERSION_STRING "\n");
    return 0;
  }
  return Exit(withScratchDirectory([&](const std::string &Directory) {
    return Exit(IsCompiler ? runAsCompiler(Given[0], Arguments, Directory)
                           : runAsLauncher(Arguments, Directory));
  }));
}
