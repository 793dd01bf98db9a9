//===- Tool.cpp - How each of our programs ends ---------------------------===//

#include "coexec/Support/System/Tool.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Process.h"
#include "coexec/Support/Text.h"
#include <csignal>

using namespace llvm;

namespace coexec {
namespace {

struct Exhaustion {
  const char *Name;
  int Status;
};

void reportExhaustion(void *Given, const char *, bool) {
  const auto [Name, Status] = *static_cast<Exhaustion *>(Given);
  errs() << Name << ": error: out of memory\n";
  std::_Exit(Status);
}

} // namespace

int runTool(const char *Name, function_ref<Expected<int>()> Run,
            int PassingStatus) {
  // A write past the limit on a file's size then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  static Exhaustion Ending{Name, PassingStatus};
  install_bad_alloc_error_handler(reportExhaustion, &Ending);
  int Status = 1;
  Error Failure = Run().moveInto(Status);
  Failure = joinErrors(std::move(Failure), flushStandardOutput());
  if (!Failure)
    return Status;
  Status = mayPass(Failure) ? PassingStatus : 1;
  errs() << Name << ": error: " << printableLines(toString(std::move(Failure)))
         << '\n';
  return Status;
}

} // namespace coexec
