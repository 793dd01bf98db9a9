//===- GroupUniformity.cpp - Do all waves meet the same barriers? ---------===//
//
// LLVM's uniformity analysis asks whether the lanes of one wave agree. We ask
// whether all waves of a workgroup do, which is stricter:
//
//   if (readfirstlane(thread_id) < 64)    uniform in each wave, but waves
//   differ
//     barrier();                          so this barrier is not uniform
//
// Values that may differ between waves are marked, and the marks spread to
// their users, and from a branch to the blocks up to its post-dominator.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Transforms/GroupUniformity.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

StringRef calleeOf(const llvm::Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call ? Call->getCalledFunction()->getName() : "";
}

/// Whether \p I gives all waves the same result from the same operands.
bool preservesUniformity(const llvm::Instruction &I, bool MemoryIsFresh) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->isSimple() &&
           (Load->getPointerAddressSpace() == AMDGPUAS::CONSTANT_ADDRESS ||
            (Load->getPointerAddressSpace() == AMDGPUAS::GLOBAL_ADDRESS &&
             MemoryIsFresh));
  if (StringRef Name = calleeOf(I); Name.consume_front("llvm.amdgcn."))
    return Name.starts_with("workgroup.id.") ||
           Name.starts_with("cluster.id.") ||
           Name.starts_with("cluster.workgroup.") ||
           Name == "kernarg.segment.ptr" || Name == "implicitarg.ptr" ||
           Name == "dispatch.ptr" || Name.starts_with("readfirstlane");
  if (isa<CallBase>(I))
    return isa<IntrinsicInst>(I) && !I.mayReadOrWriteMemory();
  return !isa<AllocaInst>(I) && !I.mayReadOrWriteMemory();
}

bool mayWriteGlobalMemory(const llvm::Instruction &I) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return Store->getPointerAddressSpace() != AMDGPUAS::LOCAL_ADDRESS;
  const StringRef Name = calleeOf(I);
  return I.mayWriteToMemory() && !isa<FenceInst>(I) &&
         !Name.starts_with("llvm.amdgcn.s.barrier") &&
         !Name.starts_with("llvm.amdgcn.s.wait");
}

/// Spreads "may differ between waves" through values and through control.
class Divergence {
public:
  explicit Divergence(Function &F) : PostDominators(F) {
    df_iterator_default_set<const BasicBlock *> AfterWrite;
    for (const BasicBlock &BB : F)
      if (any_of(BB, mayWriteGlobalMemory))
        for (const BasicBlock *Next : successors(&BB))
          for_each(depth_first_ext(Next, AfterWrite),
                   [](const BasicBlock *) {});
    for (const BasicBlock &BB : F) {
      bool Fresh = !AfterWrite.contains(&BB);
      for (const llvm::Instruction &I : BB) {
        if (!preservesUniformity(I, Fresh))
          mark(I);
        Fresh &= !mayWriteGlobalMemory(I);
      }
    }
    while (!Work.empty()) {
      const llvm::Instruction &I = *Work.pop_back_val();
      for (const User *U : I.users())
        mark(*cast<llvm::Instruction>(U));
      if (I.isTerminator())
        markControlledBy(*I.getParent());
    }
  }

  bool controls(const BasicBlock &BB) const { return Controlled.contains(&BB); }

private:
  void mark(const llvm::Instruction &I) {
    if (Differing.insert(&I).second)
      Work.push_back(&I);
  }

  void markControlledBy(const BasicBlock &Fork) {
    const DomTreeNode *Node = PostDominators.getNode(&Fork);
    const BasicBlock *Join =
        Node && Node->getIDom() ? Node->getIDom()->getBlock() : nullptr;
    df_iterator_default_set<const BasicBlock *> Seen;
    if (Join) {
      Seen.insert(Join);
      for (const PHINode &Phi : Join->phis())
        mark(Phi);
    }
    for (const BasicBlock *Next : successors(&Fork))
      for (const BasicBlock *BB : depth_first_ext(Next, Seen))
        if (Controlled.insert(BB).second)
          for (const llvm::Instruction &I : *BB)
            if (!I.isTerminator())
              mark(I);
  }

  PostDominatorTree PostDominators;
  DenseSet<const llvm::Instruction *> Differing;
  DenseSet<const BasicBlock *> Controlled;
  SmallVector<const llvm::Instruction *> Work;
};

} // namespace

bool hasUniformBarriers(Function &Kernel) {
  const Divergence Waves(Kernel);
  return none_of(instructions(Kernel), [&](const llvm::Instruction &I) {
    return calleeOf(I).starts_with("llvm.amdgcn.s.barrier") &&
           Waves.controls(*I.getParent());
  });
}

} // namespace coexec
