//===- Compile.cpp - The compiler's jobs, with ours between them ----------===//

#include "Compile.h"
#include "StandIn.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace coexec::launch;
using namespace llvm;

namespace coexec {
namespace {

/// The linker's stand-in leaves this file beside itself to say
/// Outcome::MayPass, since the driver passes on no exit code.
constexpr StringRef MayPassName = "may-pass";

class ScopedVariable {
public:
  ScopedVariable(const char *Name, const std::string &Value)
      : Name(Name), Saved(sys::Process::GetEnv(Name)) {
    setenv(Name, Value.c_str(), /*replace=*/1);
  }
  ScopedVariable(const ScopedVariable &) = delete;
  ScopedVariable &operator=(const ScopedVariable &) = delete;
  ~ScopedVariable() {
    if (Saved)
      setenv(Name, Saved->c_str(), /*replace=*/1);
    else
      unsetenv(Name);
  }

private:
  const char *Name;
  std::optional<std::string> Saved;
};

/// The compiler may be a script that calls a cache. That would store the
/// driver's plan, or our code, as the compiler's own output.
struct CachesOff {
  ScopedVariable Ccache{"CCACHE_DISABLE", "1"};
  ScopedVariable Sccache{"SCCACHE_NO_CACHE", "1"};
};

/// The driver writes a compilation database itself, outside any job.
void writeDatabaseEntries(CommandLine Command) {
  if (none_of(withResponseFiles(Command), [](StringRef Flag) {
        return Flag.starts_with("-MJ") || Flag == "-gen-cdb-fragment-path";
      }))
    return;
  Command.emplace_back("-fdriver-only");
  orExit(outputOf(Command, "", Forever));
}

bool compilesInClang(const DriverPlan &Plan) {
  return any_of(Plan.Jobs, [&](const CommandLine &Job) {
    return compileEndedBy(Job, Plan).has_value();
  });
}

void show(const CommandLine &Job) {
  for (const auto [At, Word] : enumerate(Job))
    sys::printArg(errs() << ' ', Word, /*Quote=*/At == 0);
  errs() << '\n';
}

Outcome runJobs(const DriverPlan &Plan, const Request &Compile,
                const std::string &Directory) {
  // CMake learns what the compiler links with from the jobs that -v shows.
  const bool ShowsJobs = is_contained(withResponseFiles(Compile.Command), "-v");
  if (ShowsJobs)
    errs() << Plan.Version << '\n';
  errs() << Plan.Warnings;
  writeDatabaseEntries(Compile.Command);
  bool MayPass = false;
  for (const CommandLine &Job : Plan.Jobs) {
    if (ShowsJobs)
      show(Job);
    const std::optional<CommandLine> Ended = compileEndedBy(Job, Plan);
    const bool RunsFirst = Ended != Job;
    int Code = RunsFirst ? run(Job) : 0;
    if (Code == 0 && Ended)
      Code = orExit(runAndImprove({*Ended, Plan.Version, Directory, RunsFirst},
                                  Compile.Asked, MayPass));
    if (Code != 0)
      return Outcome{Code};
  }
  return Outcome{0, MayPass};
}

} // namespace

int run(const CommandLine &Command) {
  std::string Failure;
  const int Code = sys::ExecuteAndWait(findProgram(Command.front()),
                                       to_vector_of<StringRef>(Command),
                                       std::nullopt, {}, 0, 0, &Failure);
  if (Code < 0)
    errs() << "coexec-cc: error: '" << Command.front()
           << "' failed: " << Failure << '\n';
  return Code < 0 ? 1 : Code;
}

DriverPlan askDriver(CommandLine Command, const std::string &Directory) {
  if (any_of(withResponseFiles(Command), [](StringRef Flag) {
        return Flag == "-###" || Flag == "-fdriver-only";
      }))
    return DriverPlan();
  Command.emplace_back("-###");
  const CachesOff Off;
  // The driver names its temporary files, and removes them before we use them.
  // In a directory of ours, nobody else can take those names meanwhile. A crash
  // report of a later job has to outlive that directory.
  const ScopedVariable Temporary("TMPDIR", Directory);
  const ProcessResult Run = orExit(runCommand(Command, "", Forever));
  // With no plan, the compile would quietly keep the compiler's code.
  if (WIFSIGNALED(Run.Status))
    exitWithError("'" + Command.front() + "' failed: " + Run.describeFailure());
  return Run.succeeded() ? readDriverPlan(Run.Errors) : DriverPlan();
}

bool generatesGpuCode(const DriverPlan &Plan) {
  return compilesInClang(Plan) || any_of(Plan.Jobs, isDeviceLink) ||
         any_of(Plan.Jobs, isLinkerWrapper);
}

Outcome runCompiler(const Request &Compile, const DriverPlan &Plan,
                    const std::string &Directory) {
  const CachesOff Off;
  if (compilesInClang(Plan))
    return runJobs(Plan, Compile, Directory);
  standInForLinker(Plan, Compile.Flags, Directory);
  const int Code = run(Compile.Command);
  return Outcome{Code,
                 Code == 0 && sys::fs::exists(Directory + "/" + MayPassName)};
}

int linkForGpu(const Request &Link, StringRef Version, StringRef OurPath) {
  bool MayPass = false;
  const int Code = orExit(runAndImprove(
      {withResponseFiles(Link.Command), Version.str(), pathFrom(OurPath, ".")},
      Link.Asked, MayPass));
  if (MayPass)
    orExit(writeFile(pathFrom(OurPath, MayPassName), ""));
  return Code;
}

} // namespace coexec
