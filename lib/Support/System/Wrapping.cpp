//===- Wrapping.cpp - Runs a user's command in our place ------------------===//

#include "coexec/Support/System/Wrapping.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include <csignal>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

constexpr int PassedOn[] = {SIGALRM, SIGHUP,  SIGINT, SIGQUIT,
                            SIGTERM, SIGUSR1, SIGUSR2};

pid_t Worker = 0;

void passOn(int Signal, siginfo_t *Cause, void *) {
  // A terminal has sent its keys' signals to the worker too.
  if (Cause->si_code != SI_KERNEL || (Signal != SIGINT && Signal != SIGQUIT))
    kill(Worker, Signal);
}

void endBy(int Signal) {
  // A core of ours would overwrite the worker's.
  const rlimit None = {};
  setrlimit(RLIMIT_CORE, &None);
  std::signal(Signal, SIG_DFL);
  sigset_t Only;
  sigemptyset(&Only);
  sigaddset(&Only, Signal);
  sigprocmask(SIG_UNBLOCK, &Only, nullptr);
  std::raise(Signal);
}

/// A path that the loader can take. It splits LD_PRELOAD at blanks and colons,
/// and has no quotes.
Expected<std::string> plainPathTo(const std::string &Path) {
  const auto IsPlain = [](StringRef Path) {
    return Path.find_first_of(" :$") == StringRef::npos;
  };
  if (IsPlain(Path))
    return Path;
  const std::string Directory = userCacheDirectory();
  std::string Link = Directory + "/preload-" + digestOf(Path) + ".so";
  if (!Directory.empty() && IsPlain(Link) &&
      !sys::fs::create_directories(Directory))
    std::ignore = sys::fs::create_link(Path, Link);
  if (!IsPlain(Link) || realPath(Link) != Path)
    return createStringError(
        "LD_PRELOAD cannot name '" + Path +
        "'; set XDG_CACHE_HOME to a directory whose path has no "
        "blank or colon, for a link to it");
  return Link;
}

} // namespace

Expected<int> runWorker(function_ref<int()> Work) {
  sigset_t Held, Given;
  sigemptyset(&Held);
  for (const int Signal : PassedOn)
    sigaddset(&Held, Signal);
  sigprocmask(SIG_BLOCK, &Held, &Given);
  // While this is ignored, no status is kept for us.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t Parent = getpid();
  Worker = fork();
  if (Worker < 0)
    return createFileError("a new process", errnoAsErrorCode());
  if (Worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != Parent)
      std::raise(SIGKILL);
    sigprocmask(SIG_SETMASK, &Given, nullptr);
    std::exit(Work());
  }
  struct sigaction Action = {};
  Action.sa_sigaction = passOn;
  Action.sa_flags = SA_SIGINFO;
  for (const int Signal : PassedOn)
    sigaction(Signal, &Action, nullptr);
  sigprocmask(SIG_UNBLOCK, &Held, nullptr);
  int Status = 0;
  if (sys::RetryAfterSignal(-1, waitpid, Worker, &Status, 0) < 0)
    return createFileError("a new process", errnoAsErrorCode());
  // The worker's ID is free for another process now.
  sigprocmask(SIG_BLOCK, &Held, nullptr);
  return Status;
}

int endLike(int Status) {
  if (WIFEXITED(Status))
    return WEXITSTATUS(Status);
  endBy(WTERMSIG(Status));
  return 1;
}

int becomeProgram(const CommandLine &Command, StringRef Tool) {
  constexpr int NotRun = 126, NotFound = 127;
  std::vector<char *> Words;
  for (const std::string &Word : Command)
    Words.push_back(const_cast<char *>(Word.c_str()));
  Words.push_back(nullptr);
  execvp(Words.front(), Words.data());
  const std::error_code Failure = errnoAsErrorCode();
  errs() << Tool << ": error: cannot run '" << Command.front()
         << "': " << Failure.message() << '\n';
  return Failure == std::errc::no_such_file_or_directory ? NotFound : NotRun;
}

Error preloadLibrary(StringRef Name) {
  const std::string Real =
      realPath(pathFrom(programPath(), ("../lib/" + Name).str()));
  if (!sys::fs::exists(Real))
    return createStringError("it needs '" + Real + "', which is missing");
  Expected<std::string> Path = plainPathTo(Real);
  if (!Path)
    return Path.takeError();
  // The user's own libraries stay first.
  const std::string Others = sys::Process::GetEnv("LD_PRELOAD").value_or("");
  if (!StringRef(Others).contains(*Path))
    setenv("LD_PRELOAD", (Others + (Others.empty() ? "" : ":") + *Path).c_str(),
           /*replace=*/1);
  // A program with ASan would refuse to start behind another library, although
  // ours passes each call on.
  const std::string Asan = sys::Process::GetEnv("ASAN_OPTIONS").value_or("");
  setenv(
      "ASAN_OPTIONS",
      ("verify_asan_link_order=0" + (Asan.empty() ? "" : ":" + Asan)).c_str(),
      /*replace=*/1);
  return Error::success();
}

std::string userCacheDirectory() {
  SmallString<128> Path;
  return sys::path::cache_directory(Path) ? absolutePath(Path) + "/coexec" : "";
}

} // namespace coexec
