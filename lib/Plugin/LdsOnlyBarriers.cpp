//===- LdsOnlyBarriers.cpp - Barriers that guard only LDS -----------------===//

#include "coexec/Plugin/LdsOnlyBarriers.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/GroupUniformity.h"
#include "coexec/Plugin/MachineRegion.h"
#include "coexec/Plugin/Origins.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef TagPrefix = "coexec";
constexpr StringRef LdsOnlyTag = "lds-only";
constexpr StringRef ConstantTag = "constant";
constexpr StringRef SpacesPrefix = "amdgpu-synchronize-as";

enum class Event : uint8_t {
  None,
  Wait,
  Acquire,
  Release,
  Signal,
  Arrive,
  Barrier,
  Write,
  Message, ///< Could tell another wave to go ahead, or be told so.
};

/// Whether a barrier is the nearest thing in \p Neighbours that a fence orders.
template <typename Range> bool leadsToBarrier(Range Neighbours) {
  for (const MachineInstr &MI : Neighbours) {
    const StringRef Name = opcodeName(MI);
    if (Name.starts_with("S_BARRIER"))
      return true;
    if (MI.mayLoadOrStore() && !Name.starts_with("S_WAIT") &&
        !MI.isDereferenceableInvariantLoad())
      return false;
  }
  return false;
}

bool belongsToBarrier(const MachineInstr &Fence) {
  const MachineBasicBlock &MBB = *Fence.getParent();
  return leadsToBarrier(make_range(Fence.getIterator(), MBB.instr_end())) ||
         leadsToBarrier(
             make_range(Fence.getReverseIterator(), MBB.instr_rend()));
}

Event eventOf(const MachineInstr &MI) {
  const StringRef Name = opcodeName(MI);
  if (Name == "ATOMIC_FENCE") {
    const auto Scope = static_cast<SyncScope::ID>(MI.getOperand(1).getImm());
    const LLVMContext &Context = MI.getMF()->getFunction().getContext();
    if (Context.getSyncScopeName(Scope) != "workgroup" || !belongsToBarrier(MI))
      return Event::Message;
    if (MI.getMMRAMetadata())
      return Event::None; // The author has narrowed it already.
    return isReleaseOrStronger(
               static_cast<AtomicOrdering>(MI.getOperand(0).getImm()))
               ? Event::Release
               : Event::Acquire;
  }
  if (Name == "S_BARRIER")
    return Event::Barrier;
  if (Name == "S_BARRIER_SIGNAL_IMM" || Name == "S_BARRIER_WAIT") {
    constexpr int16_t WholeWorkgroup = -1;
    if (static_cast<int16_t>(MI.getOperand(0).getImm()) != WholeWorkgroup)
      return Event::Message;
    return Name == "S_BARRIER_WAIT" ? Event::Arrive : Event::Signal;
  }
  if (Name.starts_with("S_WAIT"))
    return Event::Wait;
  if (MI.isMetaInstruction() || Name == "S_SETPRIO" || Name == "S_ENDPGM" ||
      MI.isBranch())
    return Event::None;
  const bool IsOrdered =
      any_of(MI.memoperands(), [](const MachineMemOperand *Place) {
        return !Place->isUnordered() || Place->isAtomic();
      });
  if (MI.isCall() || MI.isInlineAsm() || MI.hasUnmodeledSideEffects() ||
      IsOrdered)
    return Event::Message;
  if (Name.starts_with("DS_") ||
      (Name.contains("LOAD") && Name.contains("_LDS")))
    return Event::None;
  if (MI.mayLoad() && MI.memoperands_empty())
    return Event::Message; // It may be volatile.
  const bool IsPrivate =
      MI.hasOneMemOperand() &&
      MI.memoperands().front()->getAddrSpace() == AMDGPUAS::PRIVATE_ADDRESS;
  return MI.mayStore() && !IsPrivate ? Event::Write : Event::None;
}

bool readsReadOnlyArgument(const MachineInstr &MI) {
  const StringRef Name = opcodeName(MI);
  if (MI.mayStore() || !MI.hasOneMemOperand() ||
      !(Name.starts_with("GLOBAL_") || Name.starts_with("BUFFER_")))
    return false;
  const MachineMemOperand &Read = *MI.memoperands().front();
  SmallVector<const Value *> Objects;
  if (Read.getValue())
    getUnderlyingObjects(Read.getValue(), Objects);
  const auto IsUnwritten = [](const Value *Object) {
    const auto *A = dyn_cast<Argument>(Object);
    return A && A->hasNoAliasAttr() && A->onlyReadsMemory();
  };
  return Read.isInvariant() ||
         (!Objects.empty() && all_of(Objects, IsUnwritten));
}

/// The instructions of \p MBB, with the members of a bundle in its place.
auto membersOf(MachineBasicBlock &MBB) {
  return make_filter_range(
      MBB.instrs(), [](const MachineInstr &MI) { return !MI.isBundle(); });
}

/// How much of a full barrier lies between here and the next write.
enum Shield : uint8_t { Nothing, Arrival, BothHalves, Complete };

Shield shieldBefore(Event E, Shield After, bool NeedsFence) {
  if (E >= Event::Write)
    return Nothing;
  if ((E == Event::Barrier && After < BothHalves) ||
      (E == Event::Signal && After == Arrival))
    return NeedsFence ? BothHalves : Complete;
  if (E == Event::Arrive && After == Nothing)
    return Arrival;
  return E == Event::Release && After == BothHalves ? Complete : After;
}

/// The least over all paths, at the end of each block.
std::vector<Shield> findShields(MachineFunction &MF, bool NeedsFence) {
  std::vector<Shield> AtEnd(MF.getNumBlockIDs(), Complete);
  for (bool Changed = true; std::exchange(Changed, false);) {
    for (MachineBasicBlock *MBB : post_order(&MF)) {
      Shield Here = AtEnd[MBB->getNumber()];
      for (const MachineInstr &MI : reverse(membersOf(*MBB)))
        Here = shieldBefore(eventOf(MI), Here, NeedsFence);
      for (const MachineBasicBlock *Before : MBB->predecessors()) {
        Changed |= Here < AtEnd[Before->getNumber()];
        AtEnd[Before->getNumber()] = std::min(AtEnd[Before->getNumber()], Here);
      }
    }
  }
  return AtEnd;
}

void tag(MachineInstr &MI) {
  annotate(MI, SpacesPrefix, "local");
  annotate(MI, TagPrefix, LdsOnlyTag);
}

bool isWrite(const MachineInstr &MI) { return eventOf(MI) >= Event::Write; }

bool sendsMessages(MachineFunction &MF) {
  return any_of(MF, [](MachineBasicBlock &MBB) {
    return is_contained(map_range(membersOf(MBB), eventOf), Event::Message);
  });
}

} // namespace

unsigned tagLdsOnlyBarriers(MachineFunction &MF, const Gpu &G) {
  Function &F = MF.getFunction();
  if (!isKernel(MF) || !hasUniformBarriers(F))
    return 0;
  df_iterator_default_set<MachineBasicBlock *> AfterWrite;
  for (MachineBasicBlock &MBB : MF)
    if (any_of(membersOf(MBB), isWrite))
      for (MachineBasicBlock *Next : MBB.successors())
        for_each(depth_first_ext(Next, AfterWrite), [](MachineBasicBlock *) {});

  // A CDNA workgroup shares one cache, which keeps its accesses in order.
  const bool NeedsFence =
      !G.isCdna() || compat::splitsWorkgroups(F, MF.getSubtarget());
  const std::vector<Shield> AtEnd = findShields(MF, NeedsFence);
  const bool MemoryIsPrivate = !sendsMessages(MF);
  unsigned Tagged = 0;
  for (MachineBasicBlock &MBB : MF) {
    if (AfterWrite.contains(&MBB))
      continue;
    size_t WritesAhead = count_if(membersOf(MBB), isWrite);
    Shield Here = AtEnd[MBB.getNumber()];
    for (MachineInstr &MI : reverse(membersOf(MBB))) {
      const Event E = eventOf(MI);
      if (WritesAhead == 0 && E != Event::None && Here == Complete) {
        tag(MI);
        ++Tagged;
      }
      if (WritesAhead == 0 && MemoryIsPrivate && readsReadOnlyArgument(MI))
        annotate(MI, TagPrefix, ConstantTag);
      WritesAhead -= E >= Event::Write ? 1 : 0;
      Here = shieldBefore(E, Here, NeedsFence);
    }
  }
  return Tagged;
}

unsigned tagPromisedBarriers(MachineFunction &MF) {
  unsigned Tagged = 0;
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : MBB) {
      if (isTaggedLdsOnly(MI) ||
          is_contained({Event::None, Event::Wait, Event::Write, Event::Message},
                       eventOf(MI)))
        continue;
      tag(MI);
      ++Tagged;
    }
  }
  return Tagged;
}

bool isTaggedLdsOnly(const MachineInstr &MI) {
  return MMRAMetadata(MI.getMMRAMetadata()).hasTag(TagPrefix, LdsOnlyTag);
}

bool isTaggedConstant(const MachineInstr &MI) {
  return MMRAMetadata(MI.getMMRAMetadata()).hasTag(TagPrefix, ConstantTag);
}

void untagLdsOnlyBarriers(MachineFunction &MF) {
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : membersOf(MBB)) {
      if (!isTaggedLdsOnly(MI) && !isTaggedConstant(MI))
        continue;
      SmallVector<MMRAMetadata::TagT> Kept;
      for (const MMRAMetadata::TagT &Tag : MMRAMetadata(MI.getMMRAMetadata()))
        if (Tag.first != TagPrefix && Tag.first != SpacesPrefix)
          Kept.push_back(Tag);
      MI.setMMRAMetadata(
          MF, MMRAMetadata::getMD(MF.getFunction().getContext(), Kept));
    }
  }
}

} // namespace coexec
