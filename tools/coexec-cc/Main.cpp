//===- Main.cpp - A launcher for HIP compilers that cannot load us --------===//
//
//   coexec-cc clang++ -x hip -O3 --offload-arch=gfx942 -c kernel.hip
//
// After each of the compiler's jobs that generates code for a GPU, it tries our
// back end on the same input, and leaves the better output for the next job.
//
// Compile.h has how, Caches/Caching.h how we work beside ccache and sccache,
// and Exec/Exec.h how a whole build comes to us.
//
//===----------------------------------------------------------------------===//

#include "Caches/Caching.h"
#include "Caches/Wrappers.h"
#include "Compile.h"
#include "Exec/Driver.h"
#include "Exec/Exec.h"
#include "Exec/RunTime.h"
#include "Options.h"
#include "ScratchDirectory.h"
#include "StandIn.h"
#include "Unfinished.h"
#include "coexec/Support/System/Interception.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/Config/llvm-config.h"
#include <sysexits.h>

using namespace coexec;
using namespace coexec::launch;
using namespace llvm;

namespace {

constexpr StringRef Usage =
    R"(usage: coexec-cc [options] [ccache | sccache] COMPILER ARGUMENT...
       coexec-cc [options] --exec COMMAND ARGUMENT...

Runs a Clang-based HIP compiler, and replaces its GPU code with CoExec's where that is safe and faster.
With --exec it does so for each HIP compiler that a build or a program starts, and for hipRTC.
Options are also read from COEXEC_CC_OPTIONS.

  --allow-forks   Take IR from an unaudited Clang too, whose workarounds may be lost
  --opt-in        Schedule only the kernels that are marked, or that -coexec-tuned lists
  --force         Take CoExec's code even if the model finds it no faster, and fail if that is not safe
  --verbose       Say what was gained, with the scheduler's remarks
  --time-limit=SECONDS
                  How long our back end may take for each kernel (default 600)
  --in-link-too   Under -fgpu-rdc, do not remind me that the link needs coexec-cc
  -coexec-*       The scheduler's settings; see coexec-llc --help
  -amdgpu-*, -pass-remarks*
                  LLVM's flags, for our back end alone
  --help, --version
)";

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

int launchCompiler(const CommandLine &Flags, const CommandLine &AsGiven,
                   const std::string &Directory) {
  const std::optional<CompilerCache> Front = cacheInFront();
  if (Front)
    checkCacheInFront(*Front);
  Request Compile = readRequest(Flags, AsGiven);
  const Unwrapped Parts = unwrap(AsGiven);
  Compile.Command = Parts.Compile;
  const DriverPlan Plan = askDriver(Compile.Command, Directory);
  if (Front && is_contained(withResponseFiles(Compile.Command), "-E"))
    return preprocessForCache(Compile, Plan);
  if (!generatesGpuCode(Plan) || Directory.empty())
    return runUnchanged(AsGiven, Compile, Plan);

  const Outcome Done = compileWithCache(
      Compile, Front ? CommandLine() : Parts.Cache, Plan, Directory);
  if (Done.Code == 0)
    informBuildTool(Compile, Plan, Front, Done.MayPass);
  return Done.Code;
}

/// As a link with a compiler's name. All arguments are the compiler's.
int runAsLink(StringRef OurPath, CommandLine Command, bool IsNested) {
  // A cache that has started us must not be started again.
  Command.insert(Command.begin(),
                 compilerBehind(OurPath, IsNested || cacheInFront()));
  if (IsNested)
    return run(Command);
  return withScratchDirectory([&](const std::string &Directory) {
    return launchCompiler(withEnvironmentOptions({}), Command, Directory);
  });
}

int runAsLauncher(ArrayRef<std::string> Arguments) {
  const StringRef First = Arguments.empty() ? "" : StringRef(Arguments.front());
  if (First == "--help" || First == "--version") {
    outs() << (First == "--help" ? Usage
                                 : "coexec-cc " COEXEC_VERSION
                                   ", LLVM version " LLVM_VERSION_STRING "\n");
    return 0;
  }
  // sccache tries its compiler with no argument but its own.
  if (First == "-E" || First == "-vV")
    if (const auto Front = cacheInFront(); Front && !Front->isCcache())
      exitWithError("sccache cannot run coexec-cc as its compiler; "
                    "run 'coexec-cc sccache COMPILER ...'");
  if (First == AsDriverFlag || First == AtRunTimeFlag)
    return withScratchDirectory([&](const std::string &Directory) {
      const CommandLine Flags = withEnvironmentOptions({});
      return First == AtRunTimeFlag
                 ? serveRunTimeCompile(Flags, Directory)
                 : runAsDriver(Flags, Arguments.drop_front(), Directory);
    });

  const CommandLine Command = Arguments.drop_while(
      [](StringRef Word) { return Word.starts_with('-'); });
  CommandLine Flags =
      withEnvironmentOptions(Arguments.drop_back(Command.size()));
  erase(Flags, "--");
  if (is_contained(Flags, "--exec")) {
    erase(Flags, "--exec");
    return execWith(Flags, Command);
  }
  return withScratchDirectory([&](const std::string &Directory) {
    return launchCompiler(Flags, Command, Directory);
  });
}

} // namespace

int main(int Count, char **Given) {
  const CommandLine Arguments(Given + 1, Given + Count);
  nameTool("coexec-cc");
  if (isLinkerStandIn(Given[0]))
    return runAsLinker(Given[0], Arguments);
  if (isCompilerStandIn(Given[0]))
    return withScratchDirectory([&](const std::string &Directory) {
      // The launcher then compiles without the cache.
      return Directory.empty() ? EX_TEMPFAIL
                               : runAsCompiler(Given[0], Arguments, Directory);
    });
  const bool IsNested = std::getenv(NestedVariable) != nullptr;
  if (IsNested)
    for (const char *Name : {OptionsVariable, OutcomesVariable})
      unsetenv(Name);
  setenv(NestedVariable, "1", /*replace=*/1);
  return hasCompilersName(Given[0]) ? runAsLink(Given[0], Arguments, IsNested)
                                    : runAsLauncher(Arguments);
}
