//===- Main.cpp - Benchmarks kernels with and without the plugin ----------===//

#include "Options.h"
#include "coexec/Support/System/Interception.h"
#include "llvm/Support/InitLLVM.h"
#include <cstdlib>

using namespace coexec;
using namespace coexec::tune;
using namespace llvm;

namespace {

constexpr StringRef Overview =
    R"(Benchmarks HIP kernels with and without CoExec, and keeps the winners.

  coexec-tune run build/compile_commands.json
  coexec-tune run build coexec-recording
  coexec-tune run gemm.cu -I include -DTILE=128 --arch gfx950 --kernel gemm
  coexec-tune init attention.hip
  coexec-tune run attention.hip --store results.db
  coexec-tune export --store results.db tuned.json
  coexec-tune compare --store results.db last~1 last
  coexec-tune doctor /opt/rocm/bin/amdclang++
)";

cl::OptionCategory Category("Options");
cl::opt<bool> PrintPlugin("print-plugin", cl::cat(Category),
                          cl::desc("Print the plugin's path"));

int dispatch() {
  const Commands &All = commands();
  for (const auto &[Command, Handler] : {std::pair{&All.Run, &tuneCommand},
                                         {&All.Record, recordCommand},
                                         {&All.Init, initCommand},
                                         {&All.Export, exportCommand},
                                         {&All.Dump, dumpCommand},
                                         {&All.Load, loadCommand},
                                         {&All.Runs, runsCommand},
                                         {&All.Compare, compareCommand},
                                         {&All.Devices, devicesCommand},
                                         {&All.Replay, replayCommand},
                                         {&All.Profile, profileCommand},
                                         {&All.Selftest, selftestCommand},
                                         {&All.Doctor, doctorCommand}})
    if (*Command)
      return Handler();
  if (!PrintPlugin)
    exitWithError("give a command; see --help");
  Expected<std::string> Path = pluginPath();
  if (!Path)
    exitWithError(toString(Path.takeError()) +
                  "; put coexec-cc in front of the compiler instead");
  outs() << *Path << '\n';
  return 0;
}

} // namespace

int main(int Count, char **Arguments) {
  const InitLLVM Init(Count, Arguments);
  // Under `coexec-cc --exec`, stock would otherwise be compiled by CoExec.
  setenv(NestedVariable, "1", /*replace=*/1);
  cl::HideUnrelatedOptions(Category);
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "coexec-tune " COEXEC_VERSION "\n"; });
  cl::ParseCommandLineOptions(Count, Arguments, Overview);
  return runTool("coexec-tune", dispatch);
}
