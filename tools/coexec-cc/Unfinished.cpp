//===- Unfinished.cpp - Commands that stop before GPU code ----------------===//

#include "Unfinished.h"
#include "Options.h"

using namespace coexec::launch;
using namespace llvm;

namespace coexec {
namespace {

bool isForGpu(const CommandLine &Job) {
  return valueOf(Job, "-triple").starts_with("amdg");
}

/// Empty if the user can expect nothing of us.
StringRef findCause(const Request &Compile, const DriverPlan &Plan) {
  if (generatesGpuCode(Plan))
    return "kept the compiler's code: there is no temporary directory; set "
           "TMPDIR";
  const auto Has = [&](StringRef Flag) {
    return any_of(Plan.Jobs, [&](const CommandLine &Job) {
      return isForGpu(Job) && is_contained(Job, Flag);
    });
  };
  if (Has("-S") && !Has("-emit-llvm"))
    return "the assembly is the compiler's, since only an object can be "
           "replaced; use -c";
  if (!Has("-emit-llvm") && !Has("-emit-llvm-bc"))
    return "";
  if (Has("-emit-llvm") || !Has("-fgpu-rdc"))
    return "the output is IR, so there is no code to replace";
  return is_contained(Compile.Flags, InLinkTooFlag)
             ? ""
             : "under -fgpu-rdc the link generates the code, so it has to run "
               "under coexec-cc too";
}

} // namespace

std::string subjectOf(const DriverPlan &Plan) {
  const auto Found = find_if(Plan.Jobs, [](const CommandLine &Job) {
    return isForGpu(Job) || isDeviceLink(Job);
  });
  return Found == Plan.Jobs.end() ? "the link" : describe(*Found);
}

int runUnchanged(const CommandLine &AsGiven, const Request &Compile,
                 const DriverPlan &Plan) {
  const int Code = run(AsGiven);
  const StringRef Cause = findCause(Compile, Plan);
  if (Code != 0 || Cause.empty())
    return Code;
  if (Compile.Asked.Listener)
    Compile.Asked.Listener(subjectOf(Plan), {.Reason = Cause.str()});
  else
    errs() << "coexec-cc: " << subjectOf(Plan) << ": " << Cause << '\n';
  return Code;
}

} // namespace coexec
