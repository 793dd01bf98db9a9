//===- Confinement.cpp - Bounds work that we cannot meter -----------------===//

#include "coexec/Support/System/Confinement.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

enum ExitCode : uint8_t { Finished, FatalError = 64, OutOfMemory };

void lowerLimit(decltype(RLIMIT_AS) Resource, rlim_t Value) {
  rlimit Limit = {};
  getrlimit(Resource, &Limit);
  Limit.rlim_cur = std::min(Limit.rlim_cur, Value);
  setrlimit(Resource, &Limit);
}

uint64_t addressSpaceInUse() {
  uint64_t Pages = 0;
  std::ifstream("/proc/self/statm") >> Pages;
  return Pages * sys::Process::getPageSizeEstimate();
}

[[noreturn]] void endWith(int Pipe, StringRef Bytes, ExitCode Code) {
  raw_fd_ostream(Pipe, /*shouldClose=*/false, /*unbuffered=*/true) << Bytes;
  _exit(Code);
}

[[noreturn]] void runChild(int Pipe, Allowance Allowed,
                           function_ref<std::string()> Task) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // LLVM's handlers would print a stack, and remove the parent's files.
  for (int Signal = 1; Signal < NSIG; ++Signal)
    std::signal(Signal, SIG_DFL);
  const int Nowhere = open("/dev/null", O_RDWR);
  for (const int Stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (Nowhere >= 0 && Stream != Pipe)
      dup2(Nowhere, Stream);
  remove_fatal_error_handler();
  install_fatal_error_handler(
      [](void *Pipe, const char *Reason, bool) {
        endWith(*static_cast<int *>(Pipe), Reason, FatalError);
      },
      &Pipe);
  remove_bad_alloc_error_handler();
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { _exit(OutOfMemory); });
  std::set_new_handler([] { _exit(OutOfMemory); });
  lowerLimit(RLIMIT_CORE, 0);
  lowerLimit(RLIMIT_CPU, Allowed.CpuSeconds);
  if (const uint64_t InUse = addressSpaceInUse())
    lowerLimit(RLIMIT_AS, InUse + (Allowed.Mebibytes << 20));
  // A task that waits for a pipe uses no CPU time. The factor is for a busy
  // machine.
  constexpr unsigned Patience = 20;
  alarm(Patience * Allowed.CpuSeconds);
  endWith(Pipe, Task(), Finished);
}

} // namespace

Expected<std::string> runConfined(Allowance Allowed,
                                  function_ref<std::string()> Task) {
  int Ends[2] = {-1, -1};
  // An ignored SIGCHLD is inherited, and would lose the child's status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t Child = pipe(Ends) == 0 ? fork() : -1;
  if (Child == 0)
    runChild(Ends[1], Allowed, Task);
  Error Failure =
      Child < 0 ? errorCodeToError(errnoAsErrorCode()) : Error::success();
  close(Ends[1]);
  SmallString<0> Reply;
  if (!Failure)
    Failure = sys::fs::readNativeFileToEOF(Ends[0], Reply);
  close(Ends[0]);
  if (Failure)
    return Failure;
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);
  if (WIFSIGNALED(Status) && is_contained({SIGXCPU, SIGALRM}, WTERMSIG(Status)))
    return createStringError("it takes longer than the limit of " +
                             Twine(Allowed.CpuSeconds) + " s");
  if (WIFSIGNALED(Status))
    return createStringError(strsignal(WTERMSIG(Status)));
  if (WEXITSTATUS(Status) == OutOfMemory)
    return createStringError("it takes more memory than the limit of " +
                             Twine(Allowed.Mebibytes) + " MiB");
  if (WEXITSTATUS(Status) != Finished)
    return createStringError(Reply.empty() ? "it failed" : Reply.str());
  return std::string(Reply);
}

} // namespace coexec
