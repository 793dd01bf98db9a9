//===- Main.cpp - A launcher for HIP compilers that cannot load us --------===//
//
//   coexec-cc clang++ -x hip -O3 --offload-arch=gfx942 -c kernel.hip
//
// After each of the compiler's jobs that generates code for a GPU, it tries our
// back end on the same input, and leaves the better output for the next job.
//
// Where Clang generates the code, we run the driver's jobs ourselves. Where lld
// does, the driver runs them, and finds us in lld's place: see StandIn.h.
//
//===----------------------------------------------------------------------===//

#include "ScratchDirectory.h"
#include "StandIn.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Launch/Replacement.h"
#include "coexec/Launch/Selection.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace coexec;
using namespace coexec::launch;
using namespace llvm;

namespace {

constexpr StringRef Usage = R"(usage: coexec-cc [options] COMPILER ARGUMENT...

Runs a Clang-based HIP compiler, and replaces its GPU code with CoExec's where that is safe and faster.

  --allow-forks   Take IR from vendors' forks of Clang too, whose workarounds may be lost
  --opt-in        Schedule only the kernels that are marked, or that -coexec-tuned lists
  --force         Take CoExec's code even if the model finds it no faster, and fail if that is not safe
  --verbose       Say what was gained, with the scheduler's remarks
  -coexec-*       The scheduler's settings; see coexec-llc --help
  -amdgpu-*, -pass-remarks*
                  LLVM's flags, for our back end alone
  --help, --version
)";

struct Request {
  Options Asked;
  CommandLine Command;
};

bool isBackEndOption(StringRef Option) {
  const StringRef Name = Option.ltrim('-');
  return Name.starts_with("coexec-") || Name.starts_with("amdgpu-") ||
         Name.starts_with("pass-remarks");
}

Expected<Request> readRequest(ArrayRef<std::string> Arguments) {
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
  if (Error E = checkTunedFile(Asked.Settings))
    return E;
  return Request{std::move(Asked), Arguments.vec()};
}

/// The program shares our terminal and standard input. Returns its exit code.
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

/// No jobs if the driver objects, or is to run none.
DriverPlan askDriver(CommandLine Command, const std::string &Directory) {
  if (any_of(withResponseFiles(Command), [](StringRef Flag) {
        return Flag == "-###" || Flag == "-fdriver-only";
      }))
    return {};
  Command.emplace_back("-###");
  // The driver names its temporary files, and removes them before we use them.
  // In a directory of ours, nobody else can take those names meanwhile.
  const std::optional<std::string> Saved = sys::Process::GetEnv("TMPDIR");
  setenv("TMPDIR", Directory.c_str(), /*replace=*/1);
  const std::optional<ProcessResult> Run =
      expectedToOptional(runCommand(Command, "", Forever));
  // A crash report has to outlive our directory.
  if (Saved)
    setenv("TMPDIR", Saved->c_str(), /*replace=*/1);
  else
    unsetenv("TMPDIR");
  return Run && Run->succeeded() ? readDriverPlan(Run->Errors) : DriverPlan();
}

/// The driver writes a compilation database itself, outside any job.
Error writeDatabaseEntries(CommandLine Command) {
  if (none_of(withResponseFiles(Command), [](StringRef Flag) {
        return Flag.starts_with("-MJ") || Flag == "-gen-cdb-fragment-path";
      }))
    return Error::success();
  Command.emplace_back("-fdriver-only");
  return outputOf(Command, "", Forever).takeError();
}

Expected<int> runJobs(const DriverPlan &Plan, const Request &Compile) {
  errs() << Plan.Warnings;
  if (Error E = writeDatabaseEntries(Compile.Command))
    return E;
  for (const CommandLine &Job : Plan.Jobs) {
    if (const int Code = run(Job); Code != 0)
      return Code;
    if (const std::optional<CommandLine> Ended = compileEndedBy(Job, Plan))
      if (Error E = improve(*Ended, Plan.Version, Compile.Asked))
        return E;
  }
  return 0;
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
  const int Code = run(Link->Command);
  if (Code == 0 && IsForGpu)
    if (Error E = improve(withResponseFiles(Link->Command), Given->Version,
                          Link->Asked))
      return E;
  return Code;
}

Expected<int> runAsLauncher(ArrayRef<std::string> Arguments,
                            const std::string &Directory) {
  Expected<Request> Compile = readRequest(Arguments);
  if (!Compile)
    return Compile.takeError();
  const DriverPlan Plan = askDriver(Compile->Command, Directory);
  if (any_of(Plan.Jobs, [&](const CommandLine &Job) {
        return compileEndedBy(Job, Plan).has_value();
      }))
    return runJobs(Plan, *Compile);
  if (Error E = standInForLinker(
          Plan, Arguments.drop_back(Compile->Command.size()), Directory))
    return E;
  return run(Compile->Command);
}

} // namespace

int main(int Count, char **Given) {
  const CommandLine Arguments(Given + 1, Given + Count);
  const ExitOnError Exit("coexec-cc: error: ");
  if (isStandIn(Given[0]))
    return Exit(runAsLinker(Given[0], Arguments));
  if (const StringRef First = Count > 1 ? Given[1] : "";
      First == "--help" || First == "--version") {
    outs() << (First == "--help" ? Usage
                                 : "coexec-cc " COEXEC_VERSION
                                   ", LLVM version " LLVM_VERSION_STRING "\n");
    return 0;
  }
  return Exit(withScratchDirectory([&](const std::string &Directory) {
    return Exit(runAsLauncher(Arguments, Directory));
  }));
}
