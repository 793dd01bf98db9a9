//===- Plugin.cpp - What LLVM finds when it loads us ----------------------===//

#include "coexec/Plugin/Passes.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

// A constructor registers us, since -load and -fplugin call nothing else.
static const RegisterTargetPassConfigCallback Registration(
    [](TargetMachine &TM, PassManagerBase &, TargetPassConfig *Config) {
      if (TM.getTargetTriple().isAMDGCN() &&
          TM.getOptLevel() != CodeGenOptLevel::None)
        coexec::insertPasses(*Config, coexec::createSession());
    });

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "CoExec", COEXEC_VERSION,
          [](PassBuilder &) {}};
}
