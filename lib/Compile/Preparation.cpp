//===- Preparation.cpp - What another back end does first -----------------===//

#include "coexec/Compile/Preparation.h"
#include "coexec/LlvmVersions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Pass.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/Scalar.h"

using namespace llvm;

namespace coexec {
namespace {

bool arrivesAtBarrier(const Instruction &I) {
  constexpr Intrinsic::ID Arrivals[] = {
      Intrinsic::amdgcn_s_barrier, Intrinsic::amdgcn_s_barrier_signal,
      Intrinsic::amdgcn_s_barrier_signal_var,
      Intrinsic::amdgcn_s_barrier_signal_isfirst};
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && is_contained(Arrivals, Call->getIntrinsicID());
}

/// A source that works with its own compiler may have a barrier with no fence.
void fenceBarriers(Function &F) {
  const SyncScope::ID Workgroup =
      F.getContext().getOrInsertSyncScopeID("workgroup");
  for (Instruction &I : instructions(F))
    if (arrivesAtBarrier(I))
      IRBuilder(&I).CreateFence(AtomicOrdering::Release, Workgroup);
}

} // namespace

void upgradeAttributes(Module &M, const Preparation &Theirs) {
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
                      const Preparation &Theirs) {
  for (Function &F : compat::definitionsOf(M)) {
    F.addFnAttr("coexec-repair", "true");
    if (Theirs.WaitsAtBarriers && TM.getTargetCPU().starts_with("gfx1"))
      fenceBarriers(F);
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
