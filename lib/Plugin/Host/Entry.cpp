//===- Entry.cpp - Joins a process's code generation ----------------------===//

#include "coexec/Plugin/Host/Entry.h"
#include "coexec/Plugin/Driver/Session.h"
#include "coexec/Plugin/Options/Requests.h"
#include "coexec/Plugin/Options/Settings.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace coexec {
namespace {

void extendCodeGen(TargetMachine &TM, PassManagerBase &Passes,
                   TargetPassConfig *Config) {
  if (!TM.getTargetTriple().isAMDGCN() ||
      TM.getOptLevel() == CodeGenOptLevel::None)
    return;
  recordRequestsInCodeGen(Passes, TM.getTargetCPU());
  Passes.add(insertPasses(*Config, createSession()).release());
}

} // namespace

void joinCodeGen() {
  registerFlags();
  static const RegisterTargetPassConfigCallback Registration(extendCodeGen);
}

} // namespace coexec
