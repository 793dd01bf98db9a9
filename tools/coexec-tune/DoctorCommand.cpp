//===- DoctorCommand.cpp - coexec-tune doctor -----------------------------===//

#include "Options.h"
#include "coexec/Compile/Producers.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Compile/Probe.h"
#include "coexec/Tune/Worker/Client.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"

using namespace llvm;

namespace coexec::tune {
namespace {

cl::opt<std::string> CompilerName(cl::Positional, cl::sub(commands().Doctor),
                                  cl::desc("[COMPILER]"));

constexpr StringRef Rebuild =
    "Build CoExec against this compiler's own LLVM: set LLVM_DIR to its "
    "lib/cmake/llvm. A plugin fits only the LLVM that it was built for, and "
    "ROCm's differs from upstream's of the same number.";

constexpr StringRef InstallLld =
    "Install the lld of the same LLVM, beside the compiler.";

/// Prints the outcome, and returns whether the claim holds.
bool report(StringRef Claim, Error Fault, StringRef Remedy) {
  if (!Fault) {
    outs() << "ok      " << Claim << '\n';
    return true;
  }
  outs() << "FAILED  " << Claim << ": "
         << printableLines(toString(std::move(Fault))) << "\n\n"
         << Remedy << '\n';
  return false;
}

/// Runs what \p CommandFor makes of the path for the remarks.
Error checkSchedules(
    function_ref<CommandLine(const std::string &)> CommandFor) {
  TemporaryFile Record;
  if (Error E = Record.create("yaml"))
    return E;
  if (Error E = compileProbe(CommandFor(Record.path())))
    return E;
  Expected<PluginRemarks> Said = readRemarks(Record.path());
  if (!Said)
    return Said.takeError();
  if (!Said->Seen.contains(ProbeKernel.str()))
    return createStringError("it compiled, but the scheduler said nothing");
  return Error::success();
}

CommandLine joined(std::initializer_list<CommandLine> Parts) {
  CommandLine Whole;
  for (const CommandLine &Part : Parts)
    append_range(Whole, Part);
  return Whole;
}

/// Each of these two returns how to compile, or nothing if a check fails.
std::optional<CommandLine> checkPlugin(const Compiler &Clang,
                                       const std::string &Plugin) {
  const CommandLine InClang = {Clang.Path, "-fpass-plugin=" + Plugin,
                               "-Xclang",  "-mllvm",
                               "-Xclang",  "-amdgpu-sched-strategy=coexec"};
  const CommandLine InLld =
      joined({InClang, {"-Xoffload-linker", "--load-pass-plugin=" + Plugin}});
  const auto Compile = [&](const std::string &Record) {
    return joined({InClang, {"-S"}, clangRemarkFlags(Record)});
  };
  const auto Link = [&](const std::string &Record) {
    return joined({InLld, {"-foffload-lto"}, linkerRemarkFlags(Record)});
  };
  if (!report("it loads the plugin", checkLoads(Clang, Plugin), Rebuild) ||
      !report("the plugin schedules a kernel", checkSchedules(Compile),
              Rebuild) ||
      !report("lld runs it at link time, as under -fgpu-rdc",
              checkSchedules(Link), InstallLld))
    return std::nullopt;
  return Clang.generatesAtLinkTime() ? InLld : InClang;
}

std::optional<CommandLine> checkLauncher(const Compiler &Clang) {
  CommandLine Launcher = {""};
  if (AllowForks)
    Launcher.emplace_back("--allow-forks");
  const auto With = [&](const char *Flag) {
    return checkSchedules([&](const std::string &Record) {
      return joined({Launcher,
                     {"--force"},
                     launcherRemarkFlags(Record),
                     {Clang.Path, Flag}});
    });
  };
  if (!report("coexec-cc may take its IR",
              joinErrors(toolPath("coexec-cc").moveInto(Launcher.front()),
                         checkProducer(Clang.Version, AllowForks)),
              Rebuild) ||
      !report("coexec-cc schedules a kernel", With("-fno-offload-lto"),
              Rebuild) ||
      !report("it does so at link time, as under -fgpu-rdc",
              With("-foffload-lto"), InstallLld))
    return std::nullopt;
  return joined({Launcher, {Clang.Path}});
}

/// `run` takes ROCm's headers and device libraries wherever Clang finds them,
/// and those have to suit the compiler.
bool checkRocm(const Compiler &Clang) {
  constexpr StringRef Source = R"(
#ifdef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
#include <hip/hip_runtime.h>
__global__ void probe(float *Out) { Out[threadIdx.x] = expf(Out[warpSize]); }
#endif
)";
  constexpr StringRef Claim = "it compiles with ROCm's headers and libraries";
  constexpr StringRef Remedy =
      "Set ROCM_PATH to a ROCm that this compiler supports, or use ROCm's own.";
  TemporaryFile File;
  if (Error E = File.create("hip", Source))
    return report(Claim, std::move(E), "Check TMPDIR.");
  FrontEnd Probe(Clang, {File.path(), File.path(), "gfx942", {}, {}, {}}, {});
  if (Error E = Probe.prepare())
    return report(Claim, std::move(E), Remedy);
  if (!Probe.usesRocm()) {
    outs() << "note    it finds no ROCm, so sources can use only Clang's "
              "builtins\n";
    return true;
  }
  const CompileResult &Code = Probe.stock();
  return report(Claim,
                Code.isOk() ? Error::success() : createStringError(Code.Detail),
                Remedy);
}

/// Fails with the reason for which the launcher is needed.
Expected<std::string> findPlugin(const Compiler &Clang) {
  if (!PluginPath.empty())
    return absolutePath(PluginPath);
  Expected<std::string> Plugin = pluginPath();
  if (Plugin)
    if (Error E = checkLoads(Clang, *Plugin))
      return createStringError("it cannot use the plugin: " +
                               toString(std::move(E)));
  return Plugin;
}

} // namespace

int doctorCommand() {
  const Compiler Clang = orExit(baselineCompiler(CompilerName));
  outs() << printableLines("Compiler: " + Clang.Path + ", " + Clang.Version +
                           "\n\n");
  if (!report("it compiles HIP for AMD GPUs", compileProbe({Clang.Path, "-S"}),
              "Use a Clang " LLVM_VERSION_STRING
              " that has the AMDGPU target."))
    return 1;
  Expected<std::string> Plugin = findPlugin(Clang);
  const bool HasPlugin = static_cast<bool>(Plugin);
  if (!HasPlugin)
    outs() << "note    " << printableLines(toString(Plugin.takeError()))
           << '\n';
  const std::optional<CommandLine> Use =
      HasPlugin ? checkPlugin(Clang, *Plugin) : checkLauncher(Clang);
  if (!Use || !checkRocm(Clang))
    return 1;
  const DeviceList Found = findDevices();
  outs() << printableLines(Found.Devices.empty()
                               ? "note    tuning will be modelled: " +
                                     Found.WhyEmpty
                               : "ok      " + Found.Runtime + " finds " +
                                     Found.Devices.front().kind())
         << "\n\nCompile with: " << printableLines(join(*Use, " ")) << '\n';
  return 0;
}

} // namespace coexec::tune
