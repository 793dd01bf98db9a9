//===- GroupUniformity.cpp - Do all waves meet the same barriers? ---------===//
//
// LLVM's uniformity analysis asks whether the lanes of one wave agree. We ask
// whether all waves of a workgroup do, which is stricter:
//
//   if (readfirstlane(thread_id) < 64)    each wave agrees, but waves differ,
//     barrier();                          so this barrier is not uniform
//
// Values that may differ between waves are marked, and the marks spread to
// their users, and from a branch to the blocks up to its post-dominator.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Transforms/Memory/GroupUniformity.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace coexec {
namespace {

StringRef calleeOf(const llvm::Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call ? Call->getCalledFunction()->getName() : "";
}

/// Whether \p I calls an AMDGPU intrinsic whose name has one of \p Starts.
bool callsAny(const llvm::Instruction &I, ArrayRef<StringRef> Starts) {
  StringRef Name = calleeOf(I);
  return Name.consume_front("llvm.amdgcn.") &&
         any_of(Starts,
                [&](StringRef Start) { return Name.starts_with(Start); });
}

/// Whether \p I gives all waves the same result from the same operands.
bool preservesUniformity(const llvm::Instruction &I, bool MemoryIsFresh) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->isSimple() &&
           (Load->getPointerAddressSpace() == AMDGPUAS::CONSTANT_ADDRESS ||
            (Load->getPointerAddressSpace() == AMDGPUAS::GLOBAL_ADDRESS &&
             MemoryIsFresh));
  // From "rcp." on, these are what LLVM makes of integer arithmetic.
  constexpr StringRef Uniform[] = {"workgroup.id.",
                                   "cluster.id.",
                                   "cluster.workgroup.",
                                   "kernarg.segment.ptr",
                                   "implicitarg.ptr",
                                   "dispatch.ptr",
                                   "readfirstlane",
                                   "make.buffer.rsrc",
                                   "rcp.",
                                   "fmad.ftz.",
                                   "mul.",
                                   "mulhi.",
                                   "ubfe.",
                                   "sbfe."};
  if (calleeOf(I).starts_with("llvm.amdgcn."))
    return callsAny(I, Uniform);
  if (isa<CallBase>(I))
    return isa<IntrinsicInst>(I) && !I.mayReadOrWriteMemory();
  return !isa<AllocaInst>(I) && !I.mayReadOrWriteMemory();
}

bool mayWriteGlobalMemory(const llvm::Instruction &I) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return Store->getPointerAddressSpace() != AMDGPUAS::LOCAL_ADDRESS;
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I);
      Call && Call->isAssumeLikeIntrinsic())
    return false;
  // LLVM says of these that they write memory, so that they keep their place.
  constexpr StringRef Harmless[] = {
      "s.barrier", "s.wait",       "s.setprio", "sched.",
      "iglp.",     "wave.barrier", "asyncmark", "wait.asyncmark",
      "if.",       "else.",        "loop.",     "end.cf"};
  const bool FillsLds =
      calleeOf(I).contains("load") && calleeOf(I).contains(".lds");
  return I.mayWriteToMemory() && !isa<FenceInst>(I) && !FillsLds &&
         !callsAny(I, Harmless);
}

/// The blocks that a write to global memory can precede. LLVM turns an "else"
/// into a second "if", on a constant that says whether the first has run.
DenseSet<const BasicBlock *> findBlocksAfterWrites(const Function &F) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Edges;
  for (const BasicBlock &BB : F)
    if (any_of(BB, mayWriteGlobalMemory))
      for (const BasicBlock *Next : successors(&BB))
        Edges.emplace_back(&BB, Next);
  DenseSet<std::pair<const BasicBlock *, const BasicBlock *>> Taken;
  DenseSet<const BasicBlock *> Found;
  while (!Edges.empty()) {
    const auto [From, BB] = Edges.pop_back_val();
    if (!Taken.insert({From, BB}).second)
      continue;
    Found.insert(BB);
    Value *Condition = nullptr;
    BasicBlock *IfTrue = nullptr;
    BasicBlock *IfFalse = nullptr;
    const ConstantInt *Known = nullptr;
    if (match(BB->getTerminator(), m_Br(m_Value(Condition), IfTrue, IfFalse)))
      Known = dyn_cast<ConstantInt>(Condition->DoPHITranslation(BB, From));
    for (const BasicBlock *Next : successors(BB))
      if (!Known || Next == (Known->isOne() ? IfTrue : IfFalse))
        Edges.emplace_back(BB, Next);
  }
  return Found;
}

/// Spreads "may differ between waves" through values and through control.
class Divergence {
public:
  explicit Divergence(Function &F) : PostDominators(F) {
    const DenseSet<const BasicBlock *> AfterWrite = findBlocksAfterWrites(F);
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
    if (Join)
      Seen.insert(Join);
    for (const BasicBlock *Next : successors(&Fork))
      for (const BasicBlock *BB : depth_first_ext(Next, Seen))
        if (Controlled.insert(BB).second)
          for (const llvm::Instruction &I : *BB)
            if (!I.isTerminator())
              mark(I);
    if (!Join)
      return;
    for (const PHINode &Phi : Join->phis()) {
      SmallPtrSet<const Value *, 2> Choices;
      for (const auto [From, Chosen] :
           zip_equal(Phi.blocks(), Phi.incoming_values()))
        if (From == &Fork || Seen.contains(From))
          Choices.insert(Chosen);
      if (Choices.size() > 1)
        mark(Phi);
    }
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
