//===- Origins.cpp - The parameters behind an address ---------------------===//

#include "Origins.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec::measure {
namespace {

using ValueList = SmallVector<const Value *, 2>;

bool isPointer(const Value *V) { return V->getType()->isPtrOrPtrVectorTy(); }

/// Whether \p V points to LDS or scratch, which end with the launch.
bool isLocal(const Value *V) {
  return isPointer(V) &&
         is_contained({AMDGPUAS::LOCAL_ADDRESS, AMDGPUAS::PRIVATE_ADDRESS},
                      V->getType()->getPointerAddressSpace());
}

const Argument *asParameter(const Value *V) {
  const auto *A = dyn_cast<Argument>(V);
  return A && A->getParent()->getCallingConv() == CallingConv::AMDGPU_KERNEL
             ? A
             : nullptr;
}

void addCallAccesses(const IntrinsicInst &Call, SmallVectorImpl<Access> &All) {
  if (Call.doesNotAccessMemory() || Call.isAssumeLikeIntrinsic())
    return;
  const auto Words = split(Call.getCalledFunction()->getName(), '.');
  const bool IsAtomic = is_contained(Words, "atomic");
  const bool Reads = IsAtomic || is_contained(Words, "load");
  const bool Writes = IsAtomic || is_contained(Words, "store");
  // The attributes of a copy into LDS may not say which pointer it writes to.
  const bool OnlyReads = Call.onlyReadsMemory() ||
                         is_contained(Words, "prefetch") || (Reads && !Writes);
  for (const Use &Given : Call.args()) {
    const unsigned Index = Given.getOperandNo();
    if (!isPointer(Given) || isLocal(Given))
      continue;
    Access &A =
        All.emplace_back(Access{&Call, Given, !Call.onlyWritesMemory(Index),
                                !OnlyReads && !Call.onlyReadsMemory(Index)});
    for (const Value *Later : drop_begin(Call.args(), Index + 1))
      if (Later->getType()->isIntegerTy())
        A.Offsets.push_back(Later);
  }
  if (any_of(Call.args(), isPointer))
    return;
  // Tensor copies, images and the older buffer intrinsics take a descriptor.
  if (Reads || Writes)
    All.push_back({&Call, nullptr, Reads, Writes});
}

/// The values of which \p V is one, or a part. Empty if it is something new.
ValueList alternativesOf(const Value *V) {
  ValueList Found;
  if (const auto *A = dyn_cast<Argument>(V)) {
    for (const User *U : A->getParent()->users())
      if (const auto *Call = dyn_cast<CallBase>(U))
        Found.push_back(Call->getArgOperand(A->getArgNo()));
    return Found;
  }
  const auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return Found;
  if (const auto *Call = dyn_cast<IntrinsicInst>(I))
    return is_contained<Intrinsic::ID>({Intrinsic::amdgcn_make_buffer_rsrc,
                                        Intrinsic::amdgcn_readfirstlane,
                                        Intrinsic::ptrmask},
                                       Call->getIntrinsicID())
               ? ValueList{Call->getArgOperand(0)}
               : Found;
  if (isa<SelectInst>(I))
    return {I->getOperand(1), I->getOperand(2)};
  if (isa<InsertElementInst, InsertValueInst, ShuffleVectorInst>(I))
    return {I->getOperand(0), I->getOperand(1)};
  if (isa<BitCastInst, AddrSpaceCastInst, PtrToIntInst, IntToPtrInst,
          FreezeInst, ExtractElementInst, ExtractValueInst>(I))
    return {I->getOperand(0)};
  if (isa<PHINode>(I))
    append_range(Found, I->operand_values());
  return Found;
}

/// Whether the integer \p Start is too narrow, or too far scaled, to be a
/// pointer.
bool isOffset(const Value *Start) {
  SetVector<const Value *> Seen;
  Seen.insert(Start);
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    const Value *V = Seen[Next];
    if (isa<ConstantData, SExtInst, ZExtInst>(V))
      continue;
    if (const auto *Binary = dyn_cast<BinaryOperator>(V)) {
      if (!is_contained({Instruction::Mul, Instruction::Shl},
                        Binary->getOpcode()))
        Seen.insert_range(Binary->operand_values());
      continue;
    }
    const ValueList Alternatives = alternativesOf(V);
    if (isPointer(V) || Alternatives.empty())
      return false;
    Seen.insert_range(Alternatives);
  }
  return true;
}

/// Splits a sum into its base, which it returns, and its \p Offsets. Returns
/// null if \p V is no sum, or either term could be the base.
const Value *splitSum(const Value *V, SmallVectorImpl<const Value *> &Offsets) {
  if (const auto *Element = dyn_cast<GEPOperator>(V)) {
    append_range(Offsets, Element->indices());
    return Element->getPointerOperand();
  }
  const auto *Sum = dyn_cast<BinaryOperator>(V);
  if (!Sum || Sum->getOpcode() != Instruction::Add)
    return nullptr;
  for (const unsigned Term : {0U, 1U}) {
    if (isOffset(Sum->getOperand(Term)) &&
        !isOffset(Sum->getOperand(1 - Term))) {
      Offsets.push_back(Sum->getOperand(Term));
      return Sum->getOperand(1 - Term);
    }
  }
  return nullptr;
}

/// The pointer that \p V is loaded from, if it is a plain load's result.
const Value *loadedFrom(const Value *V) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return nullptr;
  const SmallVector<Access, 1> All = accessesOf(*I);
  return All.size() == 1 && !All[0].Writes ? All[0].Pointer : nullptr;
}

/// Adds the bases of \p Pointer to \p Found, and what is added to them to
/// \p Offsets. A table's own address may not come from a table.
void findBases(const Value *Pointer, bool IsTable, Origins &Found,
               SmallVectorImpl<const Value *> &Offsets) {
  SetVector<const Value *> Seen;
  Seen.insert(Pointer);
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    const Value *V = Seen[Next];
    const auto *Fixed = dyn_cast<Constant>(V);
    if (isLocal(V) || isa<UndefValue>(V) || (Fixed && Fixed->isNullValue()))
      continue;
    if (const Argument *Parameter = asParameter(V)) {
      (IsTable ? Found.Tables : Found.Bases).insert(Parameter->getArgNo());
    } else if (const ValueList Alternatives = alternativesOf(V);
               !Alternatives.empty()) {
      Seen.insert_range(Alternatives);
    } else if (const Value *Base = splitSum(V, Offsets)) {
      // What is added to a constant, such as null, is an address of its own.
      Found.IsUnknown |= isa<ConstantData>(Base) && !isLocal(Base);
      Seen.insert(Base);
    } else if (const Value *Table = IsTable ? nullptr : loadedFrom(V)) {
      SmallVector<const Value *> WithinTable;
      findBases(Table, /*IsTable=*/true, Found, WithinTable);
    } else {
      Found.IsUnknown = true;
    }
  }
}

/// The operands of \p I that decide its value, or only how large that is.
ValueList inputsOf(const Instruction &I, bool OnlyMagnitudes) {
  if (!OnlyMagnitudes)
    return ValueList(I.operand_values());
  if (isa<CmpInst>(I))
    return {};
  switch (I.getOpcode()) {
  case Instruction::SRem:
  case Instruction::URem:
    return {};
  case Instruction::SDiv:
  case Instruction::UDiv:
    return {I.getOperand(0)};
  default:
    return ValueList(I.operand_values());
  }
}

} // namespace

SmallVector<Access, 1> accessesOf(const Instruction &I) {
  SmallVector<Access, 1> All;
  const Value *Pointer = getLoadStorePointerOperand(&I);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    Pointer = I.getOperand(0);
  if (Pointer && !isLocal(Pointer))
    All.push_back({&I, Pointer, !isa<StoreInst>(I), !isa<LoadInst>(I)});
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    addCallAccesses(*Call, All);
  return All;
}

SetVector<const Value *> sourcesOf(ArrayRef<const Value *> Values,
                                   bool OnlyMagnitudes) {
  SetVector<const Value *> Seen(Values.begin(), Values.end());
  bool HasPassedLds = false;
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    const auto *I = dyn_cast<Instruction>(Seen[Next]);
    if (!I) {
      Seen.insert_range(alternativesOf(Seen[Next]));
    } else if (!accessesOf(*I).empty()) {
      continue;
    } else if (!isa<LoadInst>(I)) {
      Seen.insert_range(inputsOf(*I, OnlyMagnitudes));
    } else if (!std::exchange(HasPassedLds, true)) {
      for (const Instruction &Other : instructions(I->getFunction()))
        if (const auto *Store = dyn_cast<StoreInst>(&Other))
          if (isLocal(Store->getPointerOperand()) &&
              !Store->getValueOperand()->getType()->isFPOrFPVectorTy())
            Seen.insert(Store->getValueOperand());
    }
  }
  return Seen;
}

Origins originsOf(const Access &A) {
  Origins Found;
  if (!A.Pointer) {
    Found.IsUnknown = true;
    return Found;
  }
  ValueList Offsets = A.Offsets;
  findBases(A.Pointer, /*IsTable=*/false, Found, Offsets);
  for (const Value *V : sourcesOf(Offsets, /*OnlyMagnitudes=*/true)) {
    if (const auto *Cast = dyn_cast<PtrToIntOperator>(V))
      Found.MixesPointers |= !isLocal(Cast->getPointerOperand());
    if (const Argument *Parameter = asParameter(V))
      Found.Offsets.insert(Parameter->getArgNo());
    if (const Value *From = loadedFrom(V)) {
      Origins Indices;
      SmallVector<const Value *> WithinIndices;
      findBases(From, /*IsTable=*/true, Indices, WithinIndices);
      Found.Offsets.merge(Indices.Tables);
    }
  }
  return Found;
}

} // namespace coexec::measure
