//===- FunctionCopy.cpp - Copies a machine function -----------------------===//

#include "coexec/Plugin/Host/FunctionCopy.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace coexec {
namespace {

using BlockMap = DenseMap<MachineBasicBlock *, MachineBasicBlock *>;
using InstructionMap = DenseMap<const MachineInstr *, MachineInstr *>;

auto virtualRegistersOf(const MachineRegisterInfo &MRI) {
  return map_range(seq(MRI.getNumVirtRegs()), Register::index2VirtReg);
}

void copyRegisterInfo(const MachineRegisterInfo &From,
                      MachineRegisterInfo &To) {
  To.freezeReservedRegs();
  for (const unsigned Reserved : From.getReservedRegs().set_bits())
    if (!To.isReserved(Reserved))
      To.reserveReg(Reserved, To.getTargetRegisterInfo());
  for (const Register R : virtualRegistersOf(From)) {
    To.setRegClassOrRegBank(To.createIncompleteVirtualRegister(),
                            From.getRegClassOrRegBank(R));
    const auto *Hints = From.getRegAllocationHints(R);
    if (!Hints || Hints->second.empty())
      continue;
    To.setRegAllocationHint(R, Hints->first, Hints->second.front());
    for (const Register Further : drop_begin(Hints->second))
      To.addRegAllocationHint(R, Further);
  }
  for (const auto &[Physical, Virtual] : From.liveins())
    To.addLiveIn(Physical, Virtual);
  if (From.isUpdatedCSRsInitialized()) {
    SmallVector<MCPhysReg> Saved;
    for (const MCPhysReg *R = From.getCalleeSavedRegs(); *R != 0; ++R)
      Saved.push_back(*R);
    To.setCalleeSavedRegs(Saved);
  }
}

/// Gives \p To an empty block for each of \p From's, with its number and place.
BlockMap createBlocks(MachineFunction &From, MachineFunction &To) {
  BlockMap Copies;
  for (const unsigned Number : seq(From.getNumBlockIDs())) {
    MachineBasicBlock *MBB = From.getBlockNumbered(Number);
    To.push_back(
        To.CreateMachineBasicBlock(MBB ? MBB->getBasicBlock() : nullptr));
    if (MBB)
      Copies[MBB] = &To.back();
    else
      To.back().eraseFromParent();
  }
  for (MachineBasicBlock &MBB : From)
    To.splice(To.end(), Copies.at(&MBB));
  return Copies;
}

void copyBlock(MachineBasicBlock &From, const BlockMap &Copies) {
  MachineBasicBlock &To = *Copies.at(&From);
  To.setAlignment(From.getAlignment());
  To.setCallFrameSize(From.getCallFrameSize());
  To.setIsInlineAsmBrIndirectTarget(From.isInlineAsmBrIndirectTarget());
  To.setAddressTakenIRBlock(From.getAddressTakenIRBlock());
  if (From.isMachineBlockAddressTaken())
    To.setMachineBlockAddressTaken();
  for (const auto &Live : From.liveins_dbg())
    To.addLiveIn(Live);
  for (auto Next = From.succ_begin(); Next != From.succ_end(); ++Next) {
    if (From.hasSuccessorProbabilities())
      To.addSuccessor(Copies.at(*Next), From.getSuccProbability(Next));
    else
      To.addSuccessorWithoutProb(Copies.at(*Next));
  }
  for (const MachineInstr &MI : From.instrs()) {
    MachineInstr *Copy = To.getParent()->CloneMachineInstr(&MI);
    for (MachineOperand &MO : Copy->operands())
      if (MO.isMBB())
        MO.setMBB(Copies.at(MO.getMBB()));
    To.insert(To.instr_end(), Copy);
    if (MI.isBundledWithPred())
      Copy->bundleWithPred();
  }
}

/// LLVM adds a definition at the front of its register's list, and a use at the
/// back.
void copyUseOrder(const MachineFunction &Original, MachineFunction &Copy) {
  InstructionMap Copies(Original.getInstructionCount());
  for (const auto &[Theirs, Ours] : zip_equal(Original, Copy))
    for (const auto &[MI, Twin] : zip_equal(Theirs.instrs(), Ours.instrs()))
      Copies[&MI] = &Twin;
  const MachineRegisterInfo &From = Original.getRegInfo();
  MachineRegisterInfo &To = Copy.getRegInfo();
  SmallVector<MachineOperand *> Operands;
  for (const Register R : virtualRegistersOf(From)) {
    Operands.clear();
    for (const MachineOperand &MO : From.reg_operands(R))
      Operands.push_back(
          &Copies.at(MO.getParent())->getOperand(MO.getOperandNo()));
    std::reverse(Operands.begin(),
                 find_if(Operands, std::mem_fn(&MachineOperand::isUse)));
    for (MachineOperand *MO : Operands) {
      To.removeRegOperandFromUseList(MO);
      To.addRegOperandToUseList(MO);
    }
  }
}

/// Computing live intervals also corrects flags that the original still has,
/// and gives unrelated values in one register a register each.
void restoreOperands(const MachineFunction &Original, MachineFunction &Copy) {
  bool WasRenamed = false;
  for (const auto &[Theirs, Ours] : zip_equal(Original, Copy)) {
    for (const auto &[MI, Twin] : zip_equal(Theirs.instrs(), Ours.instrs())) {
      for (const auto &[From, To] : zip_equal(MI.operands(), Twin.operands())) {
        if (!From.isReg())
          continue;
        WasRenamed |= To.getReg() != From.getReg();
        To.setReg(From.getReg());
        To.setIsUndef(From.isUndef());
        if (From.isDef())
          To.setIsDead(From.isDead());
        else
          To.setIsKill(From.isKill());
      }
    }
  }
  if (WasRenamed)
    copyUseOrder(Original, Copy);
}

/// An erased instruction keeps its slot, and so still counts in the length of
/// the intervals across it, by which the allocator ranks them.
void copyGaps(const MachineFunction &Original, const SlotIndexes &From,
              SlotIndexes &To, MachineFunction &Copy) {
  const MCInstrDesc &Filler =
      Copy.getSubtarget().getInstrInfo()->get(TargetOpcode::KILL);
  for (MachineBasicBlock &MBB : Copy) {
    const auto [Start, End] =
        From.getMBBRange(Original.getBlockNumbered(MBB.getNumber()));
    MachineBasicBlock::iterator Place = MBB.begin();
    SmallVector<MachineInstr *> Fillers;
    for (SlotIndex At = Start.getNextIndex(); At != End;
         At = At.getNextIndex()) {
      if (From.getInstructionFromIndex(At))
        Place = std::next(skipDebugInstructionsForward(Place, MBB.end()));
      else
        To.insertMachineInstrInMaps(
            *Fillers.emplace_back(BuildMI(MBB, Place, DebugLoc(), Filler)));
    }
    for (MachineInstr *MI : Fillers) {
      To.removeMachineInstrFromMaps(*MI);
      MI->eraseFromParent();
    }
  }
}

/// Translates between two lists of slots that have the same entries.
class SlotMap {
public:
  SlotMap(SlotIndexes &From, SlotIndexes &To) : Zero(From.getZeroIndex()) {
    SlotIndex Theirs = Zero;
    SlotIndex Ours = To.getZeroIndex();
    for (; Theirs != From.getLastIndex();
         Theirs = Theirs.getNextIndex(), Ours = Ours.getNextIndex())
      Entries[Zero.distance(Theirs)] = Ours;
    Entries[Zero.distance(Theirs)] = Ours;
  }

  void translate(LiveRange &Range) const {
    for (VNInfo *Value : Range.vnis())
      if (!Value->isUnused())
        translate(Value->def);
    for (LiveRange::Segment &Segment : Range) {
      translate(Segment.start);
      translate(Segment.end);
    }
  }

private:
  void translate(SlotIndex &At) const {
    const SlotIndex Entry = Entries.at(Zero.distance(At.getBaseIndex()));
    if (At.isBlock())
      At = Entry;
    else
      At = At.isDead() ? Entry.getDeadSlot()
                       : Entry.getRegSlot(At.isEarlyClobber());
  }

  SlotIndex Zero;
  DenseMap<int, SlotIndex> Entries;
};

} // namespace

std::unique_ptr<MachineFunction> copyFunction(MachineFunction &MF,
                                              MCContext &Symbols) {
  auto Copy = std::make_unique<MachineFunction>(
      MF.getFunction(), MF.getTarget(), MF.getSubtarget(), Symbols,
      MF.getFunctionNumber());
  Copy->getProperties().reset().set(MF.getProperties());
  Copy->setAlignment(MF.getAlignment());
  Copy->setHasInlineAsm(MF.hasInlineAsm());
  Copy->setHasFakeUses(MF.hasFakeUses());
  for (const MCCFIInstruction &Directive : MF.getFrameInstructions())
    (void)Copy->addFrameInst(Directive);
  Copy->getFrameInfo() = MF.getFrameInfo();

  const BlockMap Blocks = createBlocks(MF, *Copy);
  Copy->cloneInfoFrom(MF, Blocks);
  copyRegisterInfo(MF.getRegInfo(), Copy->getRegInfo());
  MF.getTarget().registerMachineRegisterInfoCallback(*Copy);
  for (MachineBasicBlock &MBB : MF)
    copyBlock(MBB, Blocks);
  for (MachineBasicBlock &MBB : MF)
    transform(MBB.predecessors(), Blocks.at(&MBB)->pred_begin(),
              [&](MachineBasicBlock *From) { return Blocks.at(From); });
  copyUseOrder(MF, *Copy);
  return Copy;
}

void copyIntervals(const MachineFunction &Original, const LiveIntervals &From,
                   LiveIntervals &To, MachineFunction &Copy) {
  restoreOperands(Original, Copy);
  copyGaps(Original, *From.getSlotIndexes(), *To.getSlotIndexes(), Copy);
  const SlotMap Slots(*From.getSlotIndexes(), *To.getSlotIndexes());
  VNInfo::Allocator &Memory = To.getVNInfoAllocator();
  for (const Register R : virtualRegistersOf(Copy.getRegInfo())) {
    if (To.hasInterval(R))
      To.removeInterval(R);
    if (!From.hasInterval(R))
      continue;
    const LiveInterval &Theirs = From.getInterval(R);
    LiveInterval &Interval = To.createEmptyInterval(R);
    Interval.setWeight(Theirs.weight());
    Interval.assign(Theirs, Memory);
    Slots.translate(Interval);
    // Each new subrange goes to the front.
    const auto Parts = to_vector(make_pointer_range(Theirs.subranges()));
    for (const LiveInterval::SubRange *Part : reverse(Parts))
      Slots.translate(
          *Interval.createSubRangeFrom(Memory, Part->LaneMask, *Part));
  }
}

} // namespace coexec
