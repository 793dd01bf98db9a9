//===- Plugin.cpp - What LLVM finds when it loads us ----------------------===//

#include "coexec/Plugin/Passes.h"
#include "coexec/Plugin/Requests.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/Target/TargetMachine.h"
#include <cstdio>
#include <dlfcn.h>

using namespace llvm;

namespace {

/// Calls nothing of LLVM's but its stable C interface.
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

void extendCodeGen(TargetMachine &TM, PassManagerBase &Passes,
                   TargetPassConfig *Config) {
  if (!TM.getTargetTriple().isAMDGCN() ||
      TM.getOptLevel() == CodeGenOptLevel::None)
    return;
  coexec::recordRequestsInCodeGen(Passes, TM.getTargetCPU());
  coexec::insertPasses(*Config, coexec::createSession());
}

bool enterHost() {
  if (!hostIsOurLlvm())
    return false;
  coexec::registerFlags();
  static const RegisterTargetPassConfigCallback Registration(extendCodeGen);
  return true;
}

// This runs on loading, since -load and -fplugin call nothing else.
const bool Entered = enterHost();

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  // Every host refuses API version 0.
  return {Entered ? LLVM_PLUGIN_API_VERSION : 0U, "CoExec", COEXEC_VERSION,
          coexec::recordRequestsInOptimizer};
}
