//===- Extraction.cpp - A module with only some of its kernels ------------===//

#include "coexec/Compile/Splicing/Extraction.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/GlobalStatus.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace coexec {
namespace {

/// Whether no code could tell a copy of the constant \p V from the original.
/// Splicing merges equal C strings. Any other constant must only be read.
bool isIndistinguishable(const GlobalVariable &V) {
  if (StringRef Text; V.hasGlobalUnnamedAddr() &&
                      getConstantStringInfo(&V, Text, /*TrimAtNul=*/false) &&
                      Text.find('\0') == Text.size() - 1)
    return true;
  GlobalStatus Uses;
  return !GlobalStatus::analyzeGlobal(&V, Uses) && !Uses.IsCompared;
}

/// Each kernel lays out its own LDS, and a private constant has no symbol to
/// share.
bool isCopied(const GlobalVariable &V) {
  return V.getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS ||
         (V.hasPrivateLinkage() && V.isConstant());
}

/// The constants that some kernels name, directly or through what is copied
/// with them.
class Needs {
public:
  explicit Needs(ArrayRef<Function *> Kernels) {
    Found.insert_range(Kernels);
    // The set grows as it is walked.
    for (size_t Next = 0; Next != Found.size();)
      visit(*Found[Next++]);
  }

  bool contains(GlobalValue &G) const { return Found.contains(&G); }

  StringRef Obstacle;

private:
  void visit(Constant &C) {
    if (auto *F = dyn_cast<Function>(&C)) {
      // The back end guesses its registers from all of the module's functions.
      if (F->isDeclaration() && !F->isIntrinsic())
        Obstacle = "it calls a function that is defined elsewhere";
      for (Instruction &I : instructions(*F))
        addOperands(I);
    } else if (const auto *V = dyn_cast<GlobalVariable>(&C)) {
      if (V->hasPrivateLinkage() && V->isConstant() && !isIndistinguishable(*V))
        Obstacle = "it uses the address of a constant that has no symbol";
      else if (isCopied(*V))
        addOperands(C);
      else if (V->hasPrivateLinkage() || !V->hasName())
        Obstacle = "it uses a variable that has no symbol";
    } else if (isa<GlobalValue>(C)) {
      Obstacle = "it uses an alias";
    } else {
      addOperands(C);
    }
  }

  void addOperands(User &Holder) {
    const auto *Call = dyn_cast<CallBase>(&Holder);
    // A callee finds LDS through a table that is made for one module's kernels.
    if (Call && Call->isIndirectCall())
      Obstacle = "it has an indirect call";
    for (const Use &U : Holder.operands()) {
      if (isa<Function>(U) && !(Call && Call->isCallee(&U)))
        Obstacle = "it takes a function's address";
      if (isa<Constant>(U) && !isa<ConstantData>(U))
        Found.insert(cast<Constant>(U));
    }
  }

  SetVector<Constant *> Found;
};

/// It then stands for the definition in the compiler's object.
void makeDeclaration(GlobalVariable &V) {
  const bool WasLocal = V.hasLocalLinkage();
  V.setInitializer(nullptr);
  V.setLinkage(GlobalValue::ExternalLinkage);
  if (WasLocal)
    V.setVisibility(GlobalValue::HiddenVisibility);
}

} // namespace

StringRef whyInseparable(Function &Kernel) {
  if (!Kernel.getParent()->getModuleInlineAsm().empty())
    return "its file has assembly outside the functions";
  return Needs(&Kernel).Obstacle;
}

void extractKernels(Module &M, ArrayRef<Function *> Kernels) {
  const Needs Kept(Kernels);
  removeFromUsedLists(M, [](const Constant *) { return true; });
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
  for (GlobalVariable &V : make_early_inc_range(M.globals())) {
    V.setComdat(nullptr);
    // The back end would make kernels of the constructors and destructors.
    if (V.getName().starts_with("llvm.global_"))
      V.eraseFromParent();
    else if (V.hasInitializer() && V.getSection() != "llvm.metadata" &&
             !(isCopied(V) && Kept.contains(V)))
      makeDeclaration(V);
  }
  for (Function &F : M) {
    F.setComdat(nullptr);
    if (!Kept.contains(F))
      F.deleteBody();
    else if (!F.isDeclaration() && !is_contained(Kernels, &F))
      F.setLinkage(GlobalValue::InternalLinkage);
  }
  const auto EraseUnused = [](auto &&Globals) {
    for (auto &G : make_early_inc_range(Globals)) {
      G.removeDeadConstantUsers();
      if (G.isDeclaration() && G.use_empty())
        G.eraseFromParent();
    }
  };
  EraseUnused(M.globals());
  EraseUnused(M.functions());
}

} // namespace coexec
