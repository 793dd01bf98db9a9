//===- Reorder.cpp - Puts a block's instructions in a new order -----------===//

#include "coexec/Plugin/Lowering/Reorder.h"
#include "coexec/Plugin/Lowering/DebugValues.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

void dissolveMemoryClauses(MachineBasicBlock &MBB) {
  for (MachineInstr &Header : make_early_inc_range(MBB)) {
    if (!isMemoryClause(Header))
      continue;
    for (MachineInstr *MI = Header.getNextNode(); MI && MI->isInsideBundle();
         MI = MI->getNextNode()) {
      MI->unbundleFromPred();
      for (MachineOperand &MO : MI->all_uses())
        MO.setIsInternalRead(false);
    }
    Header.eraseFromParent();
  }
}

/// LiveIntervals::handleMove() costs the distance moved, which is quadratic for
/// a whole block. So this reassigns the block's SlotIndexes in the new order,
/// and recomputes each affected interval once.
class IntervalRepair {
public:
  /// Call before the block changes.
  IntervalRepair(MachineBasicBlock &MBB, LiveIntervals &LIS)
      : MBB(MBB), LIS(LIS), MRI(MBB.getParent()->getRegInfo()) {
    for (MachineInstr &MI : instructions()) {
      Slots.push_back(LIS.getInstructionIndex(MI));
      for (const MachineOperand &MO : MI.operands()) {
        if (!MO.isReg() || !MO.getReg().isValid())
          continue;
        if (MO.getReg().isPhysical())
          Physical.insert(MO.getReg());
        else if (!Virtual.contains(MO.getReg()))
          Virtual[MO.getReg()] = {
              liveLanes(MO.getReg(), LIS.getMBBStartIdx(&MBB)),
              liveLanes(MO.getReg(), LIS.getMBBEndIdx(&MBB).getPrevSlot())};
      }
    }
  }

  void finish() {
    reassignSlots();
    markUndefinedLanes();
    for (const Register R : Physical)
      for (const MCRegUnit Part : MRI.getTargetRegisterInfo()->regunits(R))
        recompute(Part);
    for (const Register R : make_first_range(Virtual)) {
      for (MachineOperand &MO : MRI.def_operands(R))
        MO.setIsDead(false);
      recomputeInterval(R, LIS);
    }
  }

private:
  struct Lanes {
    LaneBitmask In;
    LaneBitmask Out;
  };

  SmallVector<std::reference_wrapper<MachineInstr>, 0> instructions() const {
    const auto Indexed = instructionsWithoutDebug(MBB.begin(), MBB.end());
    return {Indexed.begin(), Indexed.end()};
  }

  LaneBitmask liveLanes(Register R, SlotIndex Slot) const {
    const LiveInterval &Interval = LIS.getInterval(R);
    if (!Interval.hasSubRanges())
      return Interval.liveAt(Slot) ? MRI.getMaxLaneMaskForVReg(R)
                                   : LaneBitmask();
    LaneBitmask Live;
    for (const LiveInterval::SubRange &Part : Interval.subranges())
      if (Part.liveAt(Slot))
        Live |= Part.LaneMask;
    return Live;
  }

  LaneBitmask lanesOf(const MachineOperand &MO) const {
    return MO.getSubReg() == 0
               ? MRI.getMaxLaneMaskForVReg(MO.getReg())
               : MRI.getTargetRegisterInfo()->getSubRegIndexLaneMask(
                     MO.getSubReg());
  }

  /// LiveIntervals would redo a dropped range on demand, but then forgets that
  /// an argument is live into the function.
  void recompute(MCRegUnit Part) {
    const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
    const MachineBasicBlock &Entry = MBB.getParent()->front();
    LiveRange *Range = LIS.getCachedRegUnit(Part);
    if (!Range || none_of(Entry.liveins(), [&](const auto &Argument) {
          return TRI.hasRegUnit(Argument.PhysReg, Part);
        })) {
      LIS.removeRegUnit(Part);
      return;
    }
    Range->clear();
    Range->createDeadDef(LIS.getMBBStartIdx(&Entry), LIS.getVNInfoAllocator());
    SmallVector<SlotIndex> Reads;
    for (MCRegUnitRootIterator Root(Part, &TRI); Root.isValid(); ++Root) {
      for (const MCPhysReg R : TRI.superregs_inclusive(*Root)) {
        for (const MachineOperand &MO : MRI.reg_nodbg_operands(R)) {
          const SlotIndex Slot = LIS.getInstructionIndex(*MO.getParent())
                                     .getRegSlot(MO.isEarlyClobber());
          if (MO.isDef())
            Range->createDeadDef(Slot, LIS.getVNInfoAllocator());
          else if (MO.readsReg() && !MRI.isReservedRegUnit(Part))
            Reads.push_back(Slot);
        }
      }
    }
    LIS.extendToIndices(*Range, Reads);
  }

  /// SlotIndexes can only give a slot to an instruction that has none, so two
  /// instructions swap theirs by way of a spare one.
  void reassignSlots() {
    MachineFunction &MF = *MBB.getParent();
    MachineInstr *Spare = MF.CreateMachineInstr(
        MF.getSubtarget().getInstrInfo()->get(TargetOpcode::KILL), {});
    for (const auto [Slot, MI] : zip_equal(Slots, instructions())) {
      MachineInstr &Holder = *LIS.getInstructionFromIndex(Slot);
      if (&Holder == &MI.get())
        continue;
      LIS.ReplaceMachineInstrInMaps(Holder, *Spare);
      LIS.ReplaceMachineInstrInMaps(MI, Holder);
      LIS.ReplaceMachineInstrInMaps(*Spare, MI);
    }
    MF.deleteMachineInstr(Spare);
  }

  /// A write of some lanes must be marked undef exactly if no other lane holds
  /// a value across it, and which write comes first may have changed.
  void markUndefinedLanes() {
    const auto ResultsOf = [](MachineInstr &MI) {
      return make_filter_range(MI.all_defs(), [](const MachineOperand &MO) {
        return MO.getReg().isVirtual();
      });
    };
    const auto Code = instructions();
    DenseMap<const MachineOperand *, LaneBitmask> ReadLater;
    for (MachineInstr &MI : reverse(Code)) {
      for (const MachineOperand &MO : ResultsOf(MI))
        Virtual[MO.getReg()].Out &= ~lanesOf(MO);
      for (const MachineOperand &MO : ResultsOf(MI))
        ReadLater[&MO] = Virtual[MO.getReg()].Out;
      for (MachineOperand &MO : MI.all_uses()) {
        MO.setIsKill(false);
        if (MO.getReg().isVirtual() && !MO.isUndef())
          Virtual[MO.getReg()].Out |= lanesOf(MO);
      }
    }
    for (MachineInstr &MI : Code) {
      for (MachineOperand &MO : ResultsOf(MI))
        if (MO.getSubReg() != 0)
          MO.setIsUndef((ReadLater[&MO] & Virtual[MO.getReg()].In).none());
      for (const MachineOperand &MO : ResultsOf(MI))
        if (MO.isUndef())
          Virtual[MO.getReg()].In = {};
      for (const MachineOperand &MO : ResultsOf(MI))
        Virtual[MO.getReg()].In |= lanesOf(MO);
    }
  }

  MachineBasicBlock &MBB;
  LiveIntervals &LIS;
  MachineRegisterInfo &MRI;
  std::vector<SlotIndex> Slots;
  SetVector<Register> Physical;
  MapVector<Register, Lanes> Virtual;
};

} // namespace

void recomputeInterval(Register R, LiveIntervals &LIS) {
  LIS.removeInterval(R);
  SmallVector<LiveInterval *> Pieces;
  LIS.splitSeparateComponents(LIS.createAndComputeVirtRegInterval(R), Pieces);
}

void reorder(MachineBasicBlock &MBB, ArrayRef<MachineInstr *> Wanted,
             LiveIntervals *LIS) {
  if (LIS) {
    IntervalRepair Repair(MBB, *LIS);
    permuteWithDebugValues(MBB, Wanted);
    Repair.finish();
    return;
  }
  dissolveMemoryClauses(MBB);
  permuteWithDebugValues(MBB, Wanted);
  recomputeLivenessFlags(MBB);
  // recomputeLivenessFlags() treats a bundle as one instruction, so it sets a
  // kill flag on every member that reads a register. Once the bundle is
  // unpacked, all but the last of those flags would be wrong.
  for (MachineInstr &MI : MBB.instrs())
    if (MI.isInsideBundle())
      MI.clearKillInfo();
}

} // namespace coexec
