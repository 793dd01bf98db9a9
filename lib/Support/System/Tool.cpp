//===- Tool.cpp - How each of our programs ends ---------------------------===//

#include "coexec/Support/System/Tool.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Process.h"
#include "coexec/Support/Text.h"
#include "llvm/Support/Signals.h"
#include <csignal>

using namespace llvm;

namespace coexec {
namespace {

const char *ToolName = "coexec";
int StatusIfPassing = 1;

void reportExhaustion(void *, const char *, bool) {
  errs() << ToolName << ": error: out of memory\n";
  std::_Exit(StatusIfPassing);
}

} // namespace

void nameTool(const char *Name, int PassingStatus) {
  ToolName = Name;
  StatusIfPassing = PassingStatus;
}

int runTool(const char *Name, function_ref<Expected<int>()> Run,
            int PassingStatus) {
  nameTool(Name, PassingStatus);
  // A write past the limit on a file's size then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  install_bad_alloc_error_handler(reportExhaustion);
  const int Status = orExit(Run());
  orExit(flushStandardOutput());
  return Status;
}

void exitWithError(Error Failure) {
  Failure = joinErrors(std::move(Failure), flushStandardOutput());
  const int Status = mayPass(Failure) ? StatusIfPassing : 1;
  errs() << ToolName
         << ": error: " << printableLines(toString(std::move(Failure))) << '\n';
  sys::RunInterruptHandlers();
  std::_Exit(Status);
}

void exitWithError(const Twine &Message) {
  exitWithError(createStringError(Message));
}

void orExit(Error Failure) {
  if (Failure)
    exitWithError(std::move(Failure));
}

} // namespace coexec
