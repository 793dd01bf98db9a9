//===- UnwrittenArguments.cpp - Carries __restrict to machine code --------===//

#include "coexec/Plugin/Options/UnwrittenArguments.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

MDNode *ourScope(LLVMContext &Context) {
  MDBuilder Builder(Context);
  return Builder.createAliasScope("coexec-unwritten",
                                  Builder.createAliasScopeDomain("coexec"));
}

bool pointsIntoUnwrittenArguments(const Value *Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects);
  return !Objects.empty() && all_of(Objects, [](const Value *Object) {
    const auto *A = dyn_cast<Argument>(Object);
    return A && A->hasNoAliasAttr() && A->onlyReadsMemory();
  });
}

/// Null unless \p I only reads through one pointer.
const Value *pointerReadBy(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->getPointerOperand();
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call || !I.mayReadFromMemory() || !Call->onlyReadsMemory() ||
      !Call->onlyAccessesArgMemory())
    return nullptr;
  const auto Pointers = make_filter_range(
      Call->args(), [](const Use &U) { return U->getType()->isPointerTy(); });
  return hasSingleElement(Pointers) ? Pointers.begin()->get() : nullptr;
}

/// The argument that \p Place is in, or what LLVM has replaced that
/// with. Null if it is not known.
const Value *argumentOf(const MachineMemOperand &Place) {
  if (!Place.getValue())
    return nullptr;
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Place.getValue(), Objects);
  const bool IsArgument =
      isa<Argument, LoadInst, IntToPtrInst>(Objects.front());
  return Objects.size() == 1 && IsArgument ? Objects.front() : nullptr;
}

} // namespace

void recordUnwrittenArguments(Function &F) {
  if (F.getCallingConv() != CallingConv::AMDGPU_KERNEL)
    return;
  MDNode *Scopes = MDNode::get(F.getContext(), ourScope(F.getContext()));
  for (Instruction &I : instructions(F))
    if (const Value *Pointer = pointerReadBy(I);
        Pointer && pointsIntoUnwrittenArguments(Pointer))
      I.setMetadata(LLVMContext::MD_alias_scope,
                    MDNode::concatenate(
                        I.getMetadata(LLVMContext::MD_alias_scope), Scopes));
}

bool readsUnwrittenArgument(const MachineMemOperand &Read) {
  MDNode *Scopes = Read.getAAInfo().Scope;
  return (Scopes &&
          is_contained(Scopes->operands(), ourScope(Scopes->getContext()))) ||
         (Read.getValue() && pointsIntoUnwrittenArguments(Read.getValue()));
}

std::vector<MachineInstr *> findLoadsThatLackRestrict(MachineFunction &MF) {
  std::vector<std::pair<MachineInstr *, const Value *>> Loads;
  DenseSet<const Value *> Written;
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : MBB) {
      for (const MachineMemOperand *Place : MI.memoperands()) {
        if (!is_contained({AMDGPUAS::GLOBAL_ADDRESS, AMDGPUAS::BUFFER_RESOURCE},
                          Place->getAddrSpace()))
          continue;
        if (Place->isStore())
          Written.insert(argumentOf(*Place));
        else if (!MI.mayStore() && MI.hasOneMemOperand() &&
                 !readsUnwrittenArgument(*Place))
          Loads.emplace_back(&MI, argumentOf(*Place));
      }
    }
  }
  std::vector<MachineInstr *> Found;
  for (const auto &[MI, Argument] : Loads)
    if (Argument && !Written.contains(Argument) && !Written.contains(nullptr))
      Found.push_back(MI);
  return Found;
}

} // namespace coexec
