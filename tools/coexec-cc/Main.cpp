//===- Main.cpp - A launcher for HIP compilers that cannot load us --------===//
//
//   coexec-cc clang++ -x hip -O3 --offload-arch=gfx942 -c kernel.hip
//
// After each of the compiler's jobs that generates code for a GPU, it tries our
// back end on the same input, and leaves the better output for the next job.
//
// Where Clang generates the code, we run the driver's jobs ourselves. Where lld
// does, the driver also writes files between its jobs. So it has to run them,
// and finds us under the name lld.
//
//===----------------------------------------------------------------------===//

#include "ScratchDirectory.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Launch/Replacement.h"
#include "coexec/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace coexec;
using namespace coexec::launch;
using namespace llvm;

namespace {

constexpr StringRef Usage = R"(usage: coexec-cc [options] COMPILER ARGUMENT...

Runs a Clang-based HIP compiler, and replaces its GPU code with CoExec's where that is safe and faster.

  --allow-forks   Take IR from vendors' forks of Clang too, whose workarounds may be lost
  --verbose       Say what was gained, with the scheduler's remarks
  -coexec-*       The scheduler's settings; see coexec-llc --help
  --help, --version
)";

struct Request {
  Options Asked;
  CommandLine Command;
};

/// The launcher writes this file next to its link named lld. It holds the
/// compiler's version, our options and the path of the real lld, separated by
/// NULs.
constexpr StringRef HandoverName = "handover";
constexpr StringRef Nul("\0", 1);

Expected<Request> readRequest(ArrayRef<std::string> Arguments) {
  Options Asked;
  for (; !Arguments.empty() && Arguments.front().starts_with('-');
       Arguments = Arguments.drop_front()) {
    const StringRef Option = Arguments.front();
    if (Option == "--allow-forks")
      Asked.AllowForks = true;
    else if (Option == "--verbose")
      Asked.Verbose = true;
    else if (Option.ltrim('-').starts_with("coexec-"))
      Asked.Settings.emplace_back(Option);
    else
      return createStringError("there is no option '" + Option +
                               "'; see --help");
  }
  if (Arguments.empty())
    return createStringError("name a compiler; see --help");
  if (findProgram(Arguments.front()).empty())
    return createStringError("there is no program '" + Arguments.front() + "'");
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

/// No jobs if the driver objects, or has more to do than to run them.
DriverPlan askDriver(CommandLine Command, const std::string &Directory) {
  if (any_of(Command, [](StringRef Flag) {
        return Flag == "-###" || Flag.starts_with("-MJ");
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

Error standInFor(const std::string &Linker, const std::string &Version,
                 ArrayRef<std::string> OurOptions,
                 const std::string &Directory) {
  CommandLine Handover = {Version};
  append_range(Handover, OurOptions);
  Handover.push_back(Linker);
  if (const std::error_code Failure =
          sys::fs::create_link(programPath(), Directory + "/lld"))
    return createFileError(Directory, Failure);
  // Clang hashes its command line into symbol names, so naming a temporary
  // directory with -B would make each build differ.
  const char *Users = std::getenv("COMPILER_PATH");
  setenv("COMPILER_PATH", (Users ? Directory + ":" + Users : Directory).c_str(),
         /*replace=*/1);
  return writeFile((Directory + "/" + HandoverName).str(), join(Handover, Nul));
}

Expected<int> runAsLinker(StringRef OurPath, ArrayRef<std::string> Arguments) {
  Expected<std::string> Handover =
      readFile(pathFrom(OurPath, HandoverName), /*MaxMebibytes=*/1);
  if (!Handover)
    return Handover.takeError();
  const auto [Version, Rest] = StringRef(*Handover).split(Nul);
  CommandLine Whole;
  for (const StringRef Argument : split(Rest, Nul))
    Whole.emplace_back(Argument);
  append_range(Whole, Arguments);
  Expected<Request> Link = readRequest(Whole);
  if (!Link)
    return Link.takeError();
  const int Code = run(Link->Command);
  if (Code == 0 && isDeviceLink(Link->Command))
    improve(Link->Command, Version, Link->Asked);
  return Code;
}

Expected<int> runAsLauncher(ArrayRef<std::string> Arguments,
                            const std::string &Directory) {
  Expected<Request> Compile = readRequest(Arguments);
  if (!Compile)
    return Compile.takeError();
  const DriverPlan Plan = askDriver(Compile->Command, Directory);
  if (any_of(Plan.Jobs, isDeviceCompile)) {
    errs() << Plan.Warnings;
    for (const CommandLine &Job : Plan.Jobs) {
      if (const int Code = run(Job); Code != 0)
        return Code;
      if (isDeviceCompile(Job))
        improve(Job, Plan.Version, Compile->Asked);
    }
    return 0;
  }
  if (const auto Link = find_if(Plan.Jobs, isDeviceLink);
      Link != Plan.Jobs.end()) {
    if (Error E =
            standInFor(Link->front(), Plan.Version,
                       Arguments.drop_back(Compile->Command.size()), Directory))
      return E;
  } else if (any_of(Plan.Jobs, [](const CommandLine &Job) {
               return is_contained(Job, "--offload-new-driver");
             })) {
    errs() << "coexec-cc: kept the compiler's code: give it "
              "--no-offload-new-driver\n";
  }
  return run(Compile->Command);
}

} // namespace

int main(int Count, char **Given) {
  const CommandLine Arguments(Given + 1, Given + Count);
  const ExitOnError Exit("coexec-cc: error: ");
  if (sys::path::filename(Given[0]) == "lld")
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
