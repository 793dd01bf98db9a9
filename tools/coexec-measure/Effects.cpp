//===- Effects.cpp - What a launch of a kernel can change -----------------===//

#include "Effects.h"
#include "Origins.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace coexec::measure {
namespace {

bool isKernel(const Function &F) {
  return F.getCallingConv() == CallingConv::AMDGPU_KERNEL;
}

ParameterKind kindOf(const Argument &A) {
  if (A.hasByRefAttr() || A.hasByValAttr() || A.getType()->isAggregateType())
    return ParameterKind::Structure;
  if (A.getType()->isPointerTy())
    return ParameterKind::Pointer;
  return A.getType()->isIntegerTy(1) ? ParameterKind::Flag
                                     : ParameterKind::Number;
}

bool isAtomic(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call ? is_contained(split(Call->getCalledFunction()->getName(), '.'),
                             "atomic")
              : I.isAtomic();
}

/// Why the trials may not repeat \p Call, if they may not.
StringRef objectionTo(const CallBase &Call) {
  if (const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
    static const Regex Outward(
        "(global|buffer|flat|image|tensor|cluster)_|"
        "s_(load|store|atomic|sendmsg|trap|sethalt|swap_?pc|set_?pc|call)",
        Regex::IgnoreCase);
    return Outward.match(Assembly->getAsmString())
               ? "its inline assembly may reach memory or the host"
               : "";
  }
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || (Callee->isDeclaration() && !Callee->isIntrinsic()))
    return "it calls code that is not in its IR";
  const StringRef Name = Callee->getName();
  const bool IsLoud =
      (Name.starts_with("__ockl_") && Name.contains("printf")) ||
      Name.starts_with("llvm.amdgcn.s.sendmsg") ||
      is_contained({Intrinsic::trap, Intrinsic::debugtrap},
                   Callee->getIntrinsicID());
  return IsLoud ? "it prints or asserts" : "";
}

/// Only the host and other GPUs need the scope of the whole system.
bool signalsOtherDevices(const Instruction &I) {
  if (!I.isAtomic() || (!isa<FenceInst>(I) && accessesOf(I).empty()))
    return false;
  const SyncScope::ID Scope =
      getAtomicSyncScopeID(&I).value_or(SyncScope::System);
  return Scope == SyncScope::System ||
         I.getContext().getSyncScopeName(Scope) == "one-as";
}

/// Whether \p I asks for a value that another workgroup or kernel may change.
bool polls(const Instruction &I) {
  return !I.use_empty() && (isAtomic(I) || I.isVolatile()) &&
         !accessesOf(I).empty();
}

/// Whether the end of \p L depends on reading one address again and again.
bool rereadsToExit(const Loop &L) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  // Triton 3.7 drops `volatile`, so LLVM has moved the read out.
  if (Exiting.empty())
    return true;
  SmallVector<const Value *> Branches;
  for (const BasicBlock *Block : Exiting)
    Branches.push_back(Block->getTerminator());
  return any_of(sourcesOf(Branches, /*OnlyMagnitudes=*/false),
                [&](const Value *V) {
                  const auto *I = dyn_cast<Instruction>(V);
                  return I && L.contains(I) && !accessesOf(*I).empty() &&
                         L.hasLoopInvariantOperands(I);
                });
}

bool mayWait(Function &F) {
  const LoopInfo Loops{DominatorTree(F)};
  // A callee may be called from a loop.
  return any_of(instructions(F),
                [&](const Instruction &I) {
                  return polls(I) &&
                         (!isKernel(F) || Loops.getLoopFor(I.getParent()));
                }) ||
         any_of(Loops.getLoopsInPreorder(),
                [](const Loop *L) { return rereadsToExit(*L); });
}

StringRef findOutsideDealings(Module &M) {
  // Printing also has atomics and waits, which are not the cause to name.
  for (const Function &F : M)
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        if (const StringRef Why = objectionTo(*Call); !Why.empty())
          return Why;
  for (Function &F : M) {
    if (any_of(instructions(F), signalsOtherDevices))
      return "it signals to the host or to other GPUs";
    if (!F.isDeclaration() && mayWait(F))
      return "it may wait for a flag or a lock";
  }
  return "";
}

void addAccess(const Access &A, const Origins &From, Effects &All) {
  if (From.MixesPointers)
    All.Obstacle = "it makes an address of more than one pointer";
  else if (From.IsUnknown && A.Writes)
    All.Obstacle = "it writes through a pointer that cannot be traced to an "
                   "argument";
  All.HasFloatAtomics |=
      A.Writes && isAtomic(*A.At) && A.At->getType()->isFPOrFPVectorTy();
  const auto AddOffsets = [&](ParameterUse &Use) {
    for (const unsigned Offset : From.Offsets)
      if (!is_contained(Use.Offsets, Offset))
        Use.Offsets.push_back(Offset);
  };
  for (const unsigned Base : From.Bases) {
    ParameterUse &Use = All.Parameters[Base];
    Use.IsRead |= A.Reads;
    Use.IsWritten |= A.Writes;
    AddOffsets(Use);
  }
  for (const unsigned Table : From.Tables) {
    ParameterUse &Use = All.Parameters[Table];
    Use.IsReadThrough |= A.Reads;
    Use.IsWrittenThrough |= A.Writes;
    if (A.Writes)
      AddOffsets(Use);
  }
}

/// A read that cannot be traced may be of any address that has left a trail.
void allowForUntracedRead(const Function &Kernel, Effects &All) {
  constexpr unsigned MaxUses = 1 << 20;
  for (auto [A, Use] : zip_equal(Kernel.args(), All.Parameters)) {
    Use.IsRead |=
        Use.Kind == ParameterKind::Pointer
            ? PointerMayBeCaptured(&A, /*ReturnCaptures=*/true, MaxUses)
            : Use.IsWritten;
    Use.IsReadThrough |= Use.IsWrittenThrough;
  }
}

} // namespace

Expected<Effects> findEffects(Module &M) {
  if (count_if(M, isKernel) != 1)
    return createStringError("the IR does not have exactly one kernel");
  Effects All;
  const Function &Kernel = *find_if(M, isKernel);
  for (const Argument &A : Kernel.args())
    All.Parameters.emplace_back().Kind = kindOf(A);
  All.Obstacle = findOutsideDealings(M);
  if (!All.Obstacle.empty())
    return All;
  bool HasUntracedRead = false;
  for (const Function &F : M) {
    for (const Instruction &I : instructions(F)) {
      for (const Access &A : accessesOf(I)) {
        const Origins From = originsOf(A);
        addAccess(A, From, All);
        HasUntracedRead |= From.IsUnknown && A.Reads;
      }
    }
  }
  if (HasUntracedRead)
    allowForUntracedRead(Kernel, All);
  return All;
}

} // namespace coexec::measure
