//===- BuildTools.cpp - The plugin as an input of the build ---------------===//

#include "coexec/Plugin/Host/BuildTools.h"
#include "coexec/Support/System/Ancestors.h"
#include "coexec/Support/System/Arguments.h"
#include "coexec/Support/System/BuildInputs.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"
#include <cstdio>
#include <dlfcn.h>
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

/// \p Job is the driver's own command where that has only one job to run.
Error showInputs(const CommandLine &Job) {
  Dl_info Plugin;
  if (!dladdr(reinterpret_cast<void *>(&showInputsToBuildTools), &Plugin))
    return createStringError("the plugin cannot find its own file");
  BuildInputs Inputs{{Plugin.dli_fname}, {}};
  for (const std::string &Flag : Job)
    Inputs.addFileOf(Flag);
  for (const StringRef Flag : {"-dependency-file", "-MF"})
    if (const StringRef Path = valueOf(Job, Flag); !Path.empty())
      if (Error E = Inputs.addToDependencyFile(Path))
        return E;
  if (!is_contained(Job, "-E") || !cacheInFront())
    return Error::success();
  const StringRef Output = valueOf(Job, "-o");
  return Inputs.addToPreprocessed(Output.empty() ? "-" : Output);
}

void onExit() {
  const CommandLine Job = withResponseFiles(commandLineOf(getpid()));
  if (Job.empty() || (!is_contained(Job, "-cc1") &&
                      !sys::path::filename(Job.front()).contains("clang")))
    return;
  if (Error E = showInputs(Job)) {
    std::fprintf(stderr, "coexec: error: %s\n", toString(std::move(E)).c_str());
    _exit(1);
  }
}

} // namespace

void showInputsToBuildTools() { std::atexit(onExit); }

} // namespace coexec
