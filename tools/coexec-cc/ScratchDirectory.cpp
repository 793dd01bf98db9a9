//===- ScratchDirectory.cpp - A directory that always goes away -----------===//

#include "ScratchDirectory.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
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

/// Returns the worker's status, as from waitpid. The worker blocks and ignores
/// the signals that we were told to, as by nohup.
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

std::string makeDirectory() {
  SmallString<128> Asked;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Asked);
  for (const char *Place : {Asked.c_str(), "/tmp", "/var/tmp", "/dev/shm"})
    if (std::string Path = absolutePath(Place) + "/coexec-cc-XXXXXX";
        mkdtemp(Path.data()))
      return Path;
  return "";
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

} // namespace

int withScratchDirectory(function_ref<int(const std::string &)> Work,
                         function_ref<void(const std::string &)> Afterwards) {
  const std::string Path = makeDirectory();
  Expected<int> Ending = runWorker([&] { return Work(Path); });
  // The worker's status counts, even if nobody reads what we say.
  std::signal(SIGPIPE, SIG_IGN);
  if (Afterwards)
    Afterwards(Path);
  if (const std::error_code Failure =
          Path.empty() ? std::error_code() : sys::fs::remove_directories(Path))
    errs() << "coexec-cc: cannot remove '" << Path << "': " << Failure.message()
           << '\n';
  errs().clear_error();
  const int Status = orExit(std::move(Ending));
  if (WIFEXITED(Status))
    return WEXITSTATUS(Status);
  endBy(WTERMSIG(Status));
  return 1;
}

} // namespace coexec
