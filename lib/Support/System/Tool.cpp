//===- Tool.cpp - How each of our programs ends ---------------------------===//

#include "coexec/Support/System/Tool.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Text.h"
#include <csignal>

using namespace llvm;

namespace coexec {
namespace {

void reportExhaustion(void *Name, const char *, bool) {
  errs() << static_cast<const char *>(Name) << ": error: out of memory\n";
  std::_Exit(1);
}

} // namespace

int runTool(const char *Name, function_ref<Expected<int>()> Run) {
  // A write past the limit on a file's size then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  install_bad_alloc_error_handler(reportExhaustion, const_cast<char *>(Name));
  int Status = 1;
  Error Failure = Run().moveInto(Status);
  Failure = joinErrors(std::move(Failure), flushStandardOutput());
  if (!Failure)
    return Status;
  errs() << Name << ": error: " << printableLines(toString(std::move(Failure)))
         << '\n';
  return 1;
}

} // namespace coexec
