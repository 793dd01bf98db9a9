//===- DoctorCommand.cpp - coexec-tune doctor -----------------------------===//

#include "Options.h"
#include "coexec/Support/Files.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Compile/Remarks.h"
#include "coexec/Tune/Worker/Client.h"
#include "llvm/Config/llvm-config.h"

using namespace llvm;

namespace coexec::tune {
namespace {

cl::opt<std::string> Compiler(cl::Positional, cl::sub(commands().Doctor),
                              cl::desc("[COMPILER]"));

constexpr StringRef Probe = R"(
using Sums = float __attribute__((ext_vector_type(4)));
extern "C" __attribute__((global)) void probe(Sums *C, float *A, int N) {
  for (int I = 0; I < N; ++I)
    C[0] = __builtin_amdgcn_mfma_f32_16x16x4f32(A[I], A[-I], C[0], 0, 0, 0);
}
)";

constexpr StringRef Rebuild =
    "Build CoExec against this compiler's own LLVM: set LLVM_DIR to its "
    "lib/cmake/llvm. A plugin fits only the LLVM that it was built for, and "
    "ROCm's differs from upstream's of the same number.";

struct DoctorCheck {
  StringRef Claim;
  CommandLine Flags;
  /// Null unless the check needs a remark from the plugin.
  CommandLine (*RemarkFlags)(const std::string &Path);
  StringRef Remedy;
};

Error runCheck(const Toolchain &Tools, const DoctorCheck &C) {
  CommandLine Args = {
      Tools.Compiler,           "-x",  "hip",       "--offload-arch=gfx942",
      "--offload-device-only",  "-O3", "-nogpuinc", "-nogpulib",
      "-fno-crash-diagnostics", "-o",  "-",         "-"};
  append_range(Args, C.Flags);
  TemporaryFile Record;
  if (C.RemarkFlags) {
    if (Error E = Record.create("yaml"))
      return E;
    append_range(Args, C.RemarkFlags(Record.path()));
  }
  Expected<ProcessResult> Run = runCommand(Args, Probe, Seconds(120));
  if (!Run)
    return Run.takeError();
  if (!Run->succeeded())
    return createStringError(Run->describeFailure());
  if (!C.RemarkFlags)
    return Error::success();
  Expected<std::set<std::string>> Seen = readFunctionsSeen(Record.path());
  if (!Seen)
    return Seen.takeError();
  if (!Seen->contains("probe"))
    return createStringError("it compiled, but the plugin said nothing");
  return Error::success();
}

} // namespace

Expected<int> doctorCommand() {
  Expected<Toolchain> Tools = Toolchain::find(Compiler, PluginPath);
  if (!Tools)
    return Tools.takeError();
  outs() << printableLines("Compiler: " + Tools->Compiler + ", " +
                           Tools->Version + "\nPlugin:   " + Tools->Plugin +
                           "\n\n");
  const std::string Load = "-fpass-plugin=" + Tools->Plugin;
  const CommandLine Select = {Load, "-Xclang", "-mllvm", "-Xclang",
                              "-amdgpu-sched-strategy=coexec"};
  const auto With = [&](CommandLine More) {
    append_range(More, Select);
    return More;
  };
  const DoctorCheck Checks[] = {
      {"it compiles HIP for AMD GPUs",
       {"-S"},
       nullptr,
       "Use a Clang " LLVM_VERSION_STRING " that has the AMDGPU target."},
      {"it loads the plugin", {"-S", Load}, nullptr, Rebuild},
      {"the plugin schedules a kernel", With({"-S"}), clangRemarkFlags,
       Rebuild},
      {"lld runs it at link time, as under -fgpu-rdc",
       With({"--no-gpu-bundle-output", "-foffload-lto", "-Xoffload-linker",
             "--load-pass-plugin=" + Tools->Plugin}),
       linkerRemarkFlags,
       "Install the lld of the same LLVM, beside the compiler."}};
  for (const DoctorCheck &C : Checks) {
    if (Error E = runCheck(*Tools, C)) {
      outs() << "FAILED  " << C.Claim << ": "
             << printableLines(toString(std::move(E))) << "\n\n"
             << C.Remedy << '\n';
      return 1;
    }
    outs() << "ok      " << C.Claim << '\n';
  }
  const DeviceList Found = findDevices();
  outs() << printableLines(Found.Devices.empty()
                               ? "note    tuning will be modelled: " +
                                     Found.WhyEmpty
                               : "ok      " + Found.Runtime + " finds " +
                                     Found.Devices.front().kind())
         << '\n';
  return 0;
}

} // namespace coexec::tune
