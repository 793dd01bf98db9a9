//===- Build.cpp - From IR to a code object, with our programs ------------===//

#include "Build.h"
#include "Link.h"
#include "coexec/Judge/Violations.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Tune/Compile/Toolchain.h"

using namespace llvm;

namespace coexec::tune {

Expected<Build> buildVerified(StringRef Ir, const Gpu &G,
                              const CommandLine &Flags) {
  CommandLine Args = {"",
                      "-O3",
                      "-mcpu=" + G.Name.str(),
                      "-filetype=obj",
                      "-relocation-model=pic",
                      "-coexec-repair"};
  append_range(Args, Flags);
  std::string Object;
  Build Built;
  KernelFile Read;
  if (Error E = toolPath("coexec-llc").moveInto(Args.front()))
    return E;
  if (Error E = outputOf(Args, Ir).moveInto(Object))
    return E;
  if (Error E = linkAlone(Object).moveInto(Built.Image))
    return createStringError("it cannot be linked: " + toString(std::move(E)));
  if (Error E = readCodeObject(Built.Image, G, Read))
    return E;
  if (!Read.SkippedKernels.empty())
    return createStringError(Read.SkippedKernels.front());
  for (const Kernel &K : Read.Kernels) {
    if (Error E = checkUnderstood(K))
      return E;
    if (const auto Violations = findViolations(K); !Violations.empty())
      return createStringError("the verifier rejects " + K.Name + ": " +
                               Violations.front().Text);
  }
  Built.Kernels = std::move(Read.Kernels);
  return Built;
}

} // namespace coexec::tune
