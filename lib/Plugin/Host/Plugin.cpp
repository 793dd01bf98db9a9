//===- Plugin.cpp - What LLVM finds when it loads us ----------------------===//

#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Host/BuildTools.h"
#include "coexec/Plugin/Host/Entry.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Options/Requests.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"
#include <cstdio>
#include <dlfcn.h>

using namespace llvm;

namespace {

/// Calls nothing of LLVM's but its stable C interface. Releases have a minor
/// version of 1 or more, and forks such as 22.0.0git have 0.
bool hostIsOurLlvm() {
  using GetVersion = void (*)(unsigned *, unsigned *, unsigned *);
  const auto Ask =
      reinterpret_cast<GetVersion>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  if (!Ask)
    return true; // A statically linked compiler may leave it out.
  unsigned Major = 0;
  unsigned Minor = 0;
  unsigned Patch = 0;
  Ask(&Major, &Minor, &Patch);
  if (Major == LLVM_VERSION_MAJOR && Minor == LLVM_VERSION_MINOR)
    return true;
  std::fprintf(stderr,
               "coexec: error: this plugin was built for LLVM %s, and cannot "
               "run in LLVM %u.%u.%u; build it against that LLVM\n",
               LLVM_VERSION_STRING, Major, Minor, Patch);
  return false;
}

/// llc can generate code with the new pass manager, which has no hook for us.
bool refuseNewPassManager(Module &M, TargetMachine &, CodeGenFileType,
                          raw_pwrite_stream &) {
  const auto *NewPipeline = static_cast<const cl::opt<bool> *>(
      cl::getRegisteredOptions().lookup("enable-new-pm"));
  if (NewPipeline && NewPipeline->getValue() && any_of(M, coexec::isSelected))
    reportFatalUsageError(
        "coexec: the plugin needs the legacy pass manager for code generation");
  return false; // We have not generated the code ourselves.
}

bool enterHost() {
  if (!hostIsOurLlvm())
    return false;
  coexec::joinCodeGen();
  coexec::showInputsToBuildTools();
  return true;
}

// This runs on loading, since -load and -fplugin call nothing else.
const bool Entered = enterHost();

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  // Every host refuses API version 0.
  return coexec::compat::withPreCodeGenCallback(
      {Entered ? LLVM_PLUGIN_API_VERSION : 0U, "CoExec", COEXEC_VERSION,
       coexec::recordRequestsInOptimizer},
      refuseNewPassManager);
}
