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
#include "Wrappers.h"
#include "coexec/Support/System/Tool.h"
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

/// \p Flags are the launcher's own, which come before the compiler.
Request readRequest(const CommandLine &Flags, const CommandLine &Command) {
  Options Asked;
  StringRef TunedPath;
  for (const StringRef Option : Flags) {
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
      exitWithError("there is no option '" + Option + "'; see --help");
    if (Option.ltrim('-').starts_with("coexec-tuned="))
      TunedPath = Option.split('=').second;
  }
  if (Command.empty())
    exitWithError("name a compiler; see --help");
  if (findProgram(Command.front()).empty())
    exitWithError("there is no program '" + Command.front() + "'");
  if (!TunedPath.empty())
    Asked.Tuned = orExit(TunedFile::read(TunedPath));
  return {std::move(Asked), Flags, Command};
}

int runAsLinker(StringRef OurPath, CommandLine Command) {
  const Handover Told = readHandover(OurPath);
  const bool IsForGpu = isDeviceLink(withResponseFiles(Command));
  Command.insert(Command.begin(), IsForGpu ? Told.Program : Told.HostLinker);
  const Request Link = readRequest(Told.Options, Command);
  return IsForGpu ? linkForGpu(Link, Told.Version, OurPath) : run(Command);
}

/// For a cache behind the launcher. No cache stores a compile that fails, so
/// that is how we end if another try may give other code.
int runAsCompiler(StringRef OurPath, const CommandLine &Arguments,
                  const std::string &Directory) {
  const Handover Told = readHandover(OurPath);
  const auto IsDigest = [](StringRef Word) {
    return Word.starts_with(DigestFlag);
  };
  CommandLine Command = {Told.Program};
  copy_if(Arguments, std::back_inserter(Command), std::not_fn(IsDigest));
  // The cache is asking about the compiler, or about the source.
  if (none_of(Arguments, IsDigest) || is_contained(Arguments, "-E"))
    return run(Command);
  const Request Compile = readRequest(Told.Options, Command);
  const Outcome Done =
      runCompiler(Compile, askDriver(Command, Directory), Directory);
  return Done.MayPass ? EX_TEMPFAIL : Done.Code;
}

int preprocessForCache(const Request &Compile, const DriverPlan &Plan) {
  if (const int Code = run(Compile.Command); Code != 0)
    return Code;
  const std::string Output =
      valueOf(withResponseFiles(Compile.Command), "-o").str();
  orExit(inputsForCache(Compile, Plan)
             .addToPreprocessed(Output.empty() ? "-" : Output));
  return 0;
}

Outcome compileWithCache(const Request &Compile, const CommandLine &Cache,
                         const DriverPlan &Plan, const std::string &Directory) {
  if (!Cache.empty() && !writesSideFiles(Compile.Flags)) {
    const CommandLine Cached = throughCache(Cache, Compile, Plan, Directory);
    if (const int Code = run(Cached); Code != EX_TEMPFAIL)
      return Outcome{Code};
    errs() << "coexec-cc: that may pass, so it tries again without the cache\n";
  }
  return runCompiler(Compile, Plan, Directory);
}

int runAsLauncher(ArrayRef<std::string> Arguments,
                  const std::string &Directory) {
  const std::optional<CompilerCache> Front = cacheInFront();
  // sccache tries its compiler with no argument but its own.
  if (Front && !Front->isCcache() && !Arguments.empty() &&
      is_contained({"-E", "-vV"}, Arguments.front()))
    exitWithError("sccache cannot run coexec-cc as its compiler; "
                  "run 'coexec-cc sccache COMPILER ...'");
  if (Front)
    checkCacheInFront(*Front);
  const CommandLine AsGiven = Arguments.drop_while(
      [](StringRef Word) { return Word.starts_with('-'); });
  Request Compile = readRequest(Arguments.drop_back(AsGiven.size()), AsGiven);
  const Unwrapped Parts = unwrap(AsGiven);
  Compile.Command = Parts.Compile;
  const DriverPlan Plan = askDriver(Compile.Command, Directory);
  if (Front && is_contained(withResponseFiles(Compile.Command), "-E"))
    return preprocessForCache(Compile, Plan);
  if (!generatesGpuCode(Plan))
    return run(AsGiven);

  const Outcome Done = compileWithCache(
      Compile, Front ? CommandLine() : Parts.Cache, Plan, Directory);
  if (Done.Code == 0)
    informBuildTool(Compile, Plan, Front, Done.MayPass);
  return Done.Code;
}

} // namespace

int main(int Count, char **Given) {
  const CommandLine Arguments(Given + 1, Given + Count);
  nameTool("coexec-cc");
  if (isLinkerStandIn(Given[0]))
    return runAsLinker(Given[0], Arguments);
  const bool IsCompiler = isCompilerStandIn(Given[0]);
  if (const StringRef First = Count > 1 ? Given[1] : "";
      !IsCompiler && (First == "--help" || First == "--version")) {
    outs() << (First == "--help" ? Usage
                                 : "coexec-cc " COEXEC_VERSION
                                   ", LLVM version " LLVM_VERSION_STRING "\n");
    return 0;
  }
  return withScratchDirectory([&](const std::string &Directory) {
    return IsCompiler ? runAsCompiler(Given[0], Arguments, Directory)
                      : runAsLauncher(Arguments, Directory);
  });
}
