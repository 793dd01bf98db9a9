//===- ScratchDirectory.cpp - A directory that always goes away -----------===//

#include "ScratchDirectory.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

pid_t Worker = 0;

/// Returns the worker's status, as from waitpid.
Expected<int> runWorker(function_ref<int()> Work) {
  Worker = fork();
  if (Worker < 0)
    return createFileError("a new process", errnoAsErrorCode());
  if (Worker == 0)
    std::exit(Work());
  for (const int Signal : {SIGHUP, SIGINT, SIGTERM})
    std::signal(Signal, [](int Caught) { kill(Worker, Caught); });
  int Status = 0;
  if (sys::RetryAfterSignal(-1, waitpid, Worker, &Status, 0) < 0)
    return createFileError("a new process", errnoAsErrorCode());
  return Status;
}

} // namespace

int withScratchDirectory(function_ref<int(const std::string &)> Work) {
  SmallString<128> Path;
  if (const std::error_code Failure =
          sys::fs::createUniqueDirectory("coexec-cc", Path))
    exitWithError(createFileError("a temporary directory", Failure));
  Expected<int> Ending = runWorker([&] { return Work(std::string(Path)); });
  if (const std::error_code Failure = sys::fs::remove_directories(Path))
    errs() << "coexec-cc: cannot remove '" << Path << "': " << Failure.message()
           << '\n';
  const int Status = orExit(std::move(Ending));
  if (WIFEXITED(Status))
    return WEXITSTATUS(Status);
  std::signal(WTERMSIG(Status), SIG_DFL);
  std::raise(WTERMSIG(Status));
  return 1;
}

} // namespace coexec
