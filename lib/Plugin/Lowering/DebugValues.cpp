//===- DebugValues.cpp - Keeps debug values true across a reorder ---------===//

#include "coexec/Plugin/Lowering/DebugValues.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace coexec {
namespace {

/// A virtual register is one part; a physical one has a part for each unit.
SmallVector<unsigned> partsOf(const MachineOperand &MO) {
  if (!MO.isReg() || !MO.getReg().isValid())
    return {};
  if (MO.getReg().isVirtual())
    return {MO.getReg().id()};
  const TargetRegisterInfo &TRI =
      *MO.getParent()->getMF()->getSubtarget().getRegisterInfo();
  SmallVector<unsigned> Parts;
  for (const MCRegUnit Part : TRI.regunits(MO.getReg()))
    Parts.push_back(static_cast<unsigned>(Part));
  return Parts;
}

struct Detached {
  MachineInstr *Debug;
  SmallVector<MachineInstr *, 1> Anchors;
};

std::vector<Detached> takeDebugValues(MachineBasicBlock &MBB) {
  std::vector<Detached> Taken;
  DenseMap<unsigned, SmallVector<MachineInstr *, 1>> Writers;
  MachineInstr *Previous = nullptr;
  for (MachineInstr &MI : make_early_inc_range(MBB)) {
    if (!MI.isDebugInstr()) {
      Previous = &MI;
      for (const MachineOperand &MO : MI.all_defs()) {
        for (const unsigned Part : partsOf(MO)) {
          if (!MO.readsReg())
            Writers[Part].clear();
          Writers[Part].push_back(&MI);
        }
      }
      continue;
    }
    Detached &Entry = Taken.emplace_back(Detached{&MI, {}});
    bool NamesRegister = false;
    for (const MachineOperand &MO : MI.operands()) {
      for (const unsigned Part : partsOf(MO)) {
        NamesRegister = true;
        append_range(Entry.Anchors, Writers[Part]);
      }
    }
    if (!NamesRegister && Previous)
      Entry.Anchors.push_back(Previous);
    MI.removeFromParent();
  }
  return Taken;
}

void putBack(ArrayRef<Detached> Taken, MachineBasicBlock &MBB) {
  // Slot N is ahead of the Nth instruction.
  std::vector<MachineBasicBlock::iterator> Slots;
  DenseMap<const MachineInstr *, size_t> SlotAfter;
  for (MachineInstr &MI : MBB) {
    Slots.emplace_back(MI);
    SlotAfter[&MI] = Slots.size();
  }
  Slots.push_back(MBB.end());

  DenseMap<DebugVariable, size_t> NextValueSlot;
  for (const Detached &Entry : reverse(Taken)) {
    size_t Slot = 0;
    for (const MachineInstr *Anchor : Entry.Anchors)
      Slot = std::max(Slot, SlotAfter.lookup(Anchor));
    if (MachineInstr &MI = *Entry.Debug; MI.isDebugValueLike()) {
      const DebugVariable Variable(MI.getDebugVariable(),
                                   MI.getDebugExpression(),
                                   MI.getDebugLoc()->getInlinedAt());
      size_t &Next = NextValueSlot.try_emplace(Variable, Slot).first->second;
      // A value that is now computed after a later value of its variable would
      // overwrite that one, so it is dropped.
      if (Slot > Next) {
        MBB.getParent()->deleteMachineInstr(&MI);
        continue;
      }
      Next = Slot;
    }
    Slots[Slot] = MBB.insert(Slots[Slot], Entry.Debug);
  }
}

} // namespace

void permuteWithDebugValues(MachineBasicBlock &MBB,
                            ArrayRef<MachineInstr *> Wanted) {
  std::vector<Detached> Taken;
  if (any_of(MBB, std::mem_fn(&MachineInstr::isDebugInstr)))
    Taken = takeDebugValues(MBB);
  for (MachineInstr *MI : Wanted)
    MBB.splice(MBB.end(), &MBB, MI);
  if (!Taken.empty())
    putBack(Taken, MBB);
}

bool dropDebugValuesOfWholeWaveCode(MachineFunction &MF) {
  if (!hasAny(MF, OpcodeTrait::WholeWave))
    return false;
  auto Debug = instructionsOf(MF);
  erase_if(Debug, std::not_fn(&MachineInstr::isDebugInstr));
  for (MachineInstr &MI : Debug)
    MI.eraseFromBundle();
  return !Debug.empty();
}

} // namespace coexec
