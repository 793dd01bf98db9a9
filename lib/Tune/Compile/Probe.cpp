//===- Probe.cpp - Tries a compiler on a small kernel ---------------------===//

#include "coexec/Tune/Compile/Probe.h"
#include "coexec/Support/System/Files.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr StringRef Source = R"(
using Sums = float __attribute__((ext_vector_type(4)));
extern "C" __attribute__((global, annotate("amdgpu-sched-strategy=coexec")))
void probe(Sums *C, float *A, int N) {
  for (int I = 0; I < N; ++I)
    C[0] = __builtin_amdgcn_mfma_f32_16x16x4f32(A[I], A[-I], C[0], 0, 0, 0);
}
)";

} // namespace

Error compileProbe(CommandLine Command) {
  TemporaryFile Input;
  TemporaryFile Output;
  if (Error E = joinErrors(Input.create("hip"), Output.create("out")))
    return E;
  if (Error E = writeFile(Input.path(), Source))
    return E;
  Command.insert(Command.end(),
                 {"-x", "hip", "--offload-arch=gfx942", "--offload-device-only",
                  "--no-gpu-bundle-output", "-O3", "-nogpuinc", "-nogpulib",
                  "-fno-crash-diagnostics", "-o", Output.path(), Input.path()});
  Expected<ProcessResult> Run = runCommand(Command, "", Seconds(120));
  if (!Run)
    return Run.takeError();
  return Run->succeeded() ? Error::success()
                          : createStringError(Run->describeFailure());
}

Error checkLoads(const Compiler &Clang, const std::string &Plugin) {
  return compileProbe({Clang.Path, "-S", "-fpass-plugin=" + Plugin});
}

} // namespace coexec::tune
