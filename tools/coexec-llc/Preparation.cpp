//===- Preparation.cpp - What another back end does first -----------------===//

#include "Preparation.h"
#include "coexec/LlvmVersions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/Scalar.h"

using namespace llvm;

namespace coexec {

void upgradeAttributes(Module &M, const launch::Preparation &Theirs) {
  for (Function &F : M) {
    if (Theirs.IgnoresDenormalMode)
      F.removeFnAttr("denormal-fp-math-f32");
    // LLVM does this for bitcode only, and ignores an old attribute in text.
    UpgradeFunctionAttributes(F);
    // Without this promise, half of the registers are set aside for AGPRs that
    // nothing uses.
    if (F.hasFnAttribute("amdgpu-no-agpr") &&
        !F.hasFnAttribute("amdgpu-agpr-alloc"))
      F.addFnAttr("amdgpu-agpr-alloc", "0");
  }
}

void prepareToStandIn(Module &M, const TargetMachine &TM,
                      const launch::Preparation &Theirs) {
  for (Function &F : compat::definitionsOf(M)) {
    F.addFnAttr("coexec-repair", "true");
    if (Theirs.Inlines && !F.hasFnAttribute(Attribute::NoInline) &&
        !F.use_empty())
      F.addFnAttr(Attribute::AlwaysInline);
  }
  legacy::PassManager Passes;
  Passes.add(createTargetTransformInfoWrapperPass(TM.getTargetIRAnalysis()));
  if (Theirs.Inlines)
    Passes.add(createAlwaysInlinerLegacyPass());
  if (Theirs.InfersAddressSpaces)
    Passes.add(createInferAddressSpacesPass());
  Passes.run(M);
}

} // namespace coexec
