//===- Spills.cpp - Spills of values that are partly undefined ------------===//
//
// Memory may be read before it is written, and a register may not. Two of
// LLVM's passes forget that, and leave machine code that its own verifier
// rejects. One of them can also give two values the same register.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/LiveStacks.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// Whether \p Slot is live on every path from one of its stores to a reload,
/// and every path to a reload has a store. A register would have to be.
bool coversEveryPath(const LiveInterval &Slot,
                     ArrayRef<MachineInstr *> Accesses,
                     const LiveIntervals &LIS) {
  SmallVector<SlotIndex> Stores; // In layout order, as the accesses are.
  SmallVector<std::pair<const MachineBasicBlock *, SlotIndex>> Open;
  for (const MachineInstr *MI : Accesses) {
    const SlotIndex At = LIS.getInstructionIndex(*MI);
    if (MI->mayStore())
      Stores.push_back(At.getRegSlot());
    else
      Open.emplace_back(MI->getParent(), At);
  }
  SmallPtrSet<const MachineBasicBlock *, 16> LiveOut;
  while (!Open.empty()) {
    const auto [MBB, End] = Open.pop_back_val();
    const SlotIndex Top = LIS.getMBBStartIdx(MBB);
    const auto *Next = lower_bound(Stores, End);
    const SlotIndex Begin =
        Next == Stores.begin() ? Top : std::max(Top, *std::prev(Next));
    const LiveRange::Segment *Live = Slot.getSegmentContaining(Begin);
    if (!Live || Live->end < End || (Begin == Top && MBB->pred_empty()))
      return false;
    if (Begin == Top)
      for (const MachineBasicBlock *From : MBB->predecessors())
        if (LiveOut.insert(From).second)
          Open.emplace_back(From, LIS.getMBBEndIdx(From));
  }
  return true;
}

/// The register that the next access reads, if \p Undefined defines only a part
/// of it.
MCRegister widerRegisterReadAfter(const MachineInstr &Undefined,
                                  const TargetRegisterInfo &TRI) {
  const Register Part = Undefined.getOperand(0).getReg();
  for (const MachineInstr *MI = Undefined.getNextNode();
       MI && (MI->isMetaInstruction() || MI->mayLoadOrStore());
       MI = MI->getNextNode())
    for (const MachineOperand &MO : MI->all_uses())
      if (MI->mayStore() && TRI.isSuperRegister(Part, MO.getReg()))
        return MO.getReg();
  return {};
}

} // namespace

void pinPartlyDefinedSlots(MachineFunction &MF, RepairContext &Context) {
  if (!Context.Intervals || !Context.Slots ||
      Context.Slots->getNumIntervals() == 0)
    return;
  MapVector<int, SmallVector<MachineInstr *>> AccessesOf;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      for (const MachineOperand &MO : MI.operands())
        if (MO.isFI() && MI.mayLoadOrStore() &&
            Context.Slots->hasInterval(MO.getIndex()))
          AccessesOf[MO.getIndex()].push_back(&MI);
  // The rewrite leaves a slot alone if anything but a spill names it. A debug
  // instruction can do that without a place in the live intervals.
  const MCInstrDesc &Pin =
      MF.getSubtarget().getInstrInfo()->get(TargetOpcode::DBG_PHI);
  for (const auto &[Slot, Accesses] : AccessesOf)
    if (!coversEveryPath(Context.Slots->getInterval(Slot), Accesses,
                         *Context.Intervals))
      Context.Markers.push_back(
          BuildMI(MF.front(), MF.front().begin(), DebugLoc(), Pin)
              .addFrameIndex(Slot)
              .addImm(0));
}

void widenUndefinedSpills(MachineFunction &MF, RepairContext &) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  const auto WholeOf = [&](const MachineInstr &MI) {
    return MI.isImplicitDef() ? widerRegisterReadAfter(MI, TRI) : MCRegister();
  };
  for (MachineBasicBlock &MBB : MF) {
    if (none_of(MBB,
                [&](const MachineInstr &MI) { return WholeOf(MI).isValid(); }))
      continue;
    LivePhysRegs Live(TRI);
    Live.addLiveIns(MBB);
    for (MachineInstr &MI : MBB) {
      const auto HoldsNothing = [&](MCPhysReg Part) {
        return !Live.contains(Part) ||
               TRI.regsOverlap(Part, MI.getOperand(0).getReg());
      };
      if (const MCRegister Whole = WholeOf(MI);
          Whole && all_of(TRI.subregs(Whole), HoldsNothing))
        MI.getOperand(0).setReg(Whole);
      SmallVector<std::pair<MCPhysReg, const MachineOperand *>> Clobbered;
      Live.stepForward(MI, Clobbered);
    }
  }
}

} // namespace coexec
