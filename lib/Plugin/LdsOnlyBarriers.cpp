//===- LdsOnlyBarriers.cpp - Barriers that guard only LDS -----------------===//

#include "coexec/Plugin/LdsOnlyBarriers.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/GroupUniformity.h"
#include "coexec/Plugin/MachineRegion.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef TagPrefix = "coexec";
constexpr StringRef TagName = "lds-only";

enum class Event : uint8_t {
  None,
  Wait,
  Acquire,
  Release,
  Signal,
  Arrive,
  Barrier,
  Write
};

/// Anything that could tell another wave to go ahead counts as a write.
Event eventOf(const MachineInstr &MI) {
  const StringRef Name = opcodeName(MI);
  if (Name == "ATOMIC_FENCE") {
    const auto Scope = static_cast<SyncScope::ID>(MI.getOperand(1).getImm());
    const LLVMContext &Context = MI.getMF()->getFunction().getContext();
    if (Context.getSyncScopeName(Scope) != "workgroup")
      return Event::Write;
    if (MI.getMMRAMetadata())
      return Event::None;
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
      return Event::Write;
    return Name == "S_BARRIER_WAIT" ? Event::Arrive : Event::Signal;
  }
  if (Name.starts_with("S_WAIT"))
    return Event::Wait;
  if (MI.isMetaInstruction() || Name == "S_SETPRIO" || Name == "S_ENDPGM" ||
      MI.isBranch())
    return Event::None;
  if (MI.isCall() || MI.isInlineAsm() || MI.hasUnmodeledSideEffects())
    return Event::Write;
  if (Name.starts_with("DS_") ||
      (Name.contains("LOAD") && Name.contains("_LDS")))
    return Event::None;
  const bool IsPrivate =
      MI.hasOneMemOperand() &&
      MI.memoperands().front()->getAddrSpace() == AMDGPUAS::PRIVATE_ADDRESS;
  return (MI.mayStore() && !IsPrivate) ||
                 (MI.mayLoad() && MI.hasOrderedMemoryRef())
             ? Event::Write
             : Event::None;
}

/// How much of a full barrier lies between here and the next write.
enum Shield : uint8_t { Nothing, Arrival, BothHalves, Complete };

Shield shieldBefore(Event E, Shield After, bool NeedsFence) {
  if (E == Event::Write)
    return Nothing;
  if ((E == Event::Barrier && After < BothHalves) ||
      (E == Event::Signal && After == Arrival))
    return NeedsFence ? BothHalves : Complete;
  if (E == Event::Arrive && After == Nothing)
    return Arrival;
  return E == Event::Release && After == BothHalves ? Complete : After;
}

/// The least over all paths, at the end of each block.
std::vector<Shield> findShields(const MachineFunction &MF, bool NeedsFence) {
  std::vector<Shield> AtEnd(MF.getNumBlockIDs(), Complete);
  for (bool Changed = true; std::exchange(Changed, false);) {
    for (const MachineBasicBlock *MBB : post_order(&MF)) {
      Shield Here = AtEnd[MBB->getNumber()];
      for (const MachineInstr &MI : reverse(*MBB))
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
  MachineFunction &MF = *MI.getMF();
  MI.setMMRAMetadata(MF,
                     MMRAMetadata::getMD(MF.getFunction().getContext(),
                                         {{"amdgpu-synchronize-as", "local"},
                                          {TagPrefix, TagName}}));
}

bool isWrite(const MachineInstr &MI) { return eventOf(MI) == Event::Write; }

} // namespace

unsigned tagLdsOnlyBarriers(MachineFunction &MF, const Gpu &G) {
  Function &F = MF.getFunction();
  if (F.getCallingConv() != CallingConv::AMDGPU_KERNEL ||
      !hasUniformBarriers(F))
    return 0;
  df_iterator_default_set<MachineBasicBlock *> AfterWrite;
  for (MachineBasicBlock &MBB : MF)
    if (any_of(MBB, isWrite))
      for (MachineBasicBlock *Next : MBB.successors())
        for_each(depth_first_ext(Next, AfterWrite), [](MachineBasicBlock *) {});

  // A CDNA workgroup shares one cache, which keeps its accesses in order.
  const bool NeedsFence =
      !G.isCdna() || compat::splitsWorkgroups(F, MF.getSubtarget());
  const std::vector<Shield> AtEnd = findShields(MF, NeedsFence);
  unsigned Tagged = 0;
  for (MachineBasicBlock &MBB : MF) {
    if (AfterWrite.contains(&MBB))
      continue;
    bool WriteAhead = any_of(MBB, isWrite);
    const auto FirstWrite = find_if(MBB, isWrite);
    Shield Here = AtEnd[MBB.getNumber()];
    for (MachineInstr &MI : reverse(MBB)) {
      const Event E = eventOf(MI);
      if (!WriteAhead && E != Event::None && Here == Complete) {
        tag(MI);
        ++Tagged;
      }
      WriteAhead &= MI != FirstWrite;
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
          is_contained({Event::None, Event::Wait, Event::Write}, eventOf(MI)))
        continue;
      tag(MI);
      ++Tagged;
    }
  }
  return Tagged;
}

bool isTaggedLdsOnly(const MachineInstr &MI) {
  return MMRAMetadata(MI.getMMRAMetadata()).hasTag(TagPrefix, TagName);
}

void untagLdsOnlyBarriers(MachineFunction &MF) {
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (isTaggedLdsOnly(MI))
        MI.setMMRAMetadata(MF, nullptr);
}

} // namespace coexec
