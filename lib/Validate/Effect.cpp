//===- Effect.cpp - What must keep its order ------------------------------===//

#include "coexec/Validate/Effect.h"
#include "coexec/Check/Reordering.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec::validate {
namespace {

constexpr uint8_t AllMemory = Lds | Global;

Place placeOf(const MachineMemOperand &MMO) {
  Place P{MMO.getAddrSpace(), MMO.getValue(), {},
          MMO.getOffset(),    MMO.getSize(),  MMO.getAAInfo()};
  if (const auto *Stack =
          dyn_cast_or_null<FixedStackPseudoSourceValue>(MMO.getPseudoValue()))
    P.Slot = Stack->getFrameIndex();
  // Types speak of one lane, and lanes share memory.
  P.Scopes.TBAA = P.Scopes.TBAAStruct = nullptr;
  return P;
}

bool readsUnchangingMemory(const MachineInstr &MI) {
  return !MI.memoperands_empty() && !MI.mayStore(MachineInstr::IgnoreBundle) &&
         !isAtomicOrVolatile(MI) &&
         all_of(MI.memoperands(), [](const MachineMemOperand *MMO) {
           return MMO->isInvariant() ||
                  MMO->getAddrSpace() == AMDGPUAS::CONSTANT_ADDRESS;
         });
}

/// Returns whether the action is one that we know.
bool addAction(const Action &A, Effect &E) {
  const verify::Meaning &Opcode = *A.Opcode;
  if (Opcode.has(verify::Synchronises)) {
    E.Orders |= Opcode.has(verify::MarksCopies) ? Global : AllMemory;
  } else if (Opcode.has(verify::CopiesLds)) {
    E.Reads |= Opcode.has(verify::FillsLds) ? Global : Lds;
    E.Writes |= Opcode.has(verify::FillsLds) ? Lds : Global;
    E.Described &= Lds;
  } else if (A.Loads || A.Stores) {
    const uint8_t Reached = Opcode.has(verify::Flat)               ? AllMemory
                            : Opcode.Runs == verify::Pipeline::Lds ? Lds
                                                                   : Global;
    (A.Stores ? E.Writes : E.Reads) |= Reached;
  } else {
    return false;
  }
  return true;
}

bool isOnlyScratch(const Effect &E) {
  return !E.Places.empty() && all_of(E.Places, [](const Place &P) {
    return P.AddressSpace == AMDGPUAS::PRIVATE_ADDRESS;
  });
}

/// Scratch is the only memory in which one lane's addresses tell all.
bool areApartInScratch(const Place &A, const Place &B) {
  if (A.AddressSpace != B.AddressSpace)
    return A.AddressSpace != AMDGPUAS::FLAT_ADDRESS &&
           B.AddressSpace != AMDGPUAS::FLAT_ADDRESS;
  if (A.Slot && B.Slot && A.Slot != B.Slot)
    return *A.Slot >= 0 || *B.Slot >= 0; // Only fixed objects can overlap.
  const bool ShareBase =
      A.Slot ? A.Slot == B.Slot : A.Pointer && A.Pointer == B.Pointer;
  const auto EndsBefore = [](const Place &Low, const Place &High) {
    return Low.Size.hasValue() &&
           Low.Offset + static_cast<int64_t>(Low.Size.getValue()) <=
               High.Offset;
  };
  return ShareBase && (EndsBefore(A, B) || EndsBefore(B, A));
}

bool areApart(const Place &A, const Place &B, BatchAAResults &Aliases) {
  const bool InScratch = A.AddressSpace == AMDGPUAS::PRIVATE_ADDRESS ||
                         B.AddressSpace == AMDGPUAS::PRIVATE_ADDRESS;
  if (InScratch && (areApartInScratch(A, B) || (A.IsSpill != B.IsSpill)))
    return true;
  const auto Locate = [&](const Place &P) {
    const bool HasSize = InScratch && P.Size.hasValue() && P.Offset >= 0;
    return MemoryLocation(
        P.Pointer,
        HasSize ? LocationSize::upperBound(P.Offset + P.Size.getValue())
                : LocationSize::beforeOrAfterPointer(),
        P.Scopes);
  };
  return A.Pointer && B.Pointer &&
         (Aliases.isNoAlias(Locate(A), Locate(B)) ||
          Aliases.isNoAlias(Locate(B), Locate(A)));
}

bool touchSeparatePlaces(const Effect &A, const Effect &B, Memory In,
                         BatchAAResults &Aliases) {
  const auto IsIn = [&](const Place &P) {
    return P.AddressSpace == AMDGPUAS::FLAT_ADDRESS ||
           (P.AddressSpace == AMDGPUAS::LOCAL_ADDRESS) == (In == Lds);
  };
  if ((A.Described & B.Described & In) == 0 || none_of(A.Places, IsIn) ||
      none_of(B.Places, IsIn))
    return false;
  return all_of(make_filter_range(A.Places, IsIn), [&](const Place &X) {
    return all_of(make_filter_range(B.Places, IsIn),
                  [&](const Place &Y) { return areApart(X, Y, Aliases); });
  });
}

/// Scratch belongs to one lane, and only a flat access reaches it from outside.
bool onlyOneReachesScratch(const Effect &A, const Effect &B) {
  const auto Misses = [](const Effect &E) {
    return !E.Places.empty() && none_of(E.Places, [](const Place &P) {
      return P.AddressSpace == AMDGPUAS::PRIVATE_ADDRESS ||
             P.AddressSpace == AMDGPUAS::FLAT_ADDRESS;
    });
  };
  return (isOnlyScratch(A) && Misses(B)) || (isOnlyScratch(B) && Misses(A));
}

} // namespace

std::optional<Effect> effectOf(const MachineInstr &MI) {
  const verify::Meaning &Opcode = meaningOf(MI);
  const bool HasSideEffects = MI.isInlineAsm()
                                  ? MI.hasUnmodeledSideEffects()
                                  : MI.getDesc().hasUnmodeledSideEffects();
  const bool IsCall = MI.isCall(MachineInstr::IgnoreBundle) ||
                      MI.isReturn(MachineInstr::IgnoreBundle);
  if (!HasSideEffects && !IsCall && !MI.isInlineAsm() &&
      !MI.mayLoadOrStore(MachineInstr::IgnoreBundle) &&
      !Opcode.has(verify::Synchronises))
    return std::nullopt;
  Effect E;
  E.Described = AllMemory;
  const SmallVector<Action, 1> Actions = actionsOf(MI);
  bool IsKnown = false;
  for (const Action &A : Actions) {
    IsKnown |= addAction(A, E);
    E.IsOpaque |=
        A.Opcode->has(verify::ReadsHardware, verify::SetsHardwareRegister);
  }
  if (MI.isInlineAsm()) {
    E.IsOpaque |= isOpaqueAssembly(MI);
    E.IsVolatileStatement = HasSideEffects;
    E.Orders |= Actions.empty() && MI.mayLoadOrStore() ? AllMemory : 0;
    if (!E.IsOpaque && !HasSideEffects && !IsKnown && E.Orders == 0)
      return std::nullopt;
  } else {
    E.IsOpaque |= IsCall || !IsKnown;
    E.IsWait = Opcode.has(verify::Wait);
    if (E.Orders == 0 && (HasSideEffects || isAtomicOrVolatile(MI)))
      E.IsOrdered = true;
    E.NeedsLanes = Opcode.isVectorAccess() && !Opcode.has(verify::Tensor) &&
                   !E.IsOrdered && !E.IsOpaque;
    E.IsPlainGlobalLoad = E.NeedsLanes && E.Reads == Global && E.Writes == 0;
  }
  if (readsUnchangingMemory(MI))
    E.Reads = 0;
  E.IsIsolated =
      E.IsPlainGlobalLoad ? isConstantLoad(MI) : E.Orders != 0 && isLdsOnly(MI);
  const MachineFrameInfo &Frame = MI.getMF()->getFrameInfo();
  for (const MachineMemOperand *MMO : MI.memoperands()) {
    Place &P = E.Places.emplace_back(placeOf(*MMO));
    P.IsSpill = P.Slot && Frame.isSpillSlotObjectIndex(*P.Slot);
  }
  return E;
}

Conflict conflictOf(const Effect &A, const Effect &B, BatchAAResults *Aliases) {
  const auto Touches = [](const Effect &E) { return E.Reads | E.Writes; };
  const auto IsInert = [&](const Effect &E) {
    return (Touches(E) | E.Orders) == 0 && !E.IsOpaque &&
           !E.IsVolatileStatement;
  };
  if (IsInert(A) || IsInert(B))
    return Conflict::None;
  if (A.IsOpaque || B.IsOpaque ||
      (A.IsVolatileStatement && B.IsVolatileStatement) ||
      (A.Orders != 0 && B.Orders != 0))
    return Conflict::Certain;
  Conflict Found = Conflict::None;
  for (const auto &[One, Other] : {std::pair(&A, &B), std::pair(&B, &A)}) {
    if (One->IsOrdered && (Touches(*Other) | Other->Orders) != 0)
      return Conflict::Certain;
    if ((One->Orders & Touches(*Other)) != 0)
      Found = Other->IsPlainGlobalLoad ? Conflict::UnlessIsolated
                                       : Conflict::Certain;
  }
  const uint8_t Shared = (A.Writes & Touches(B)) | (B.Writes & Touches(A));
  for (const Memory In : {Lds, Global}) {
    if ((Shared & In) == 0 || onlyOneReachesScratch(A, B) ||
        (Aliases && touchSeparatePlaces(A, B, In, *Aliases)))
      continue;
    // Only the load can then be isolated, and so only as a constant one.
    if ((!A.IsPlainGlobalLoad && !B.IsPlainGlobalLoad) ||
        (A.Orders | B.Orders) != 0)
      return Conflict::Certain;
    Found = Conflict::UnlessIsolated;
  }
  return Found;
}

} // namespace coexec::validate
