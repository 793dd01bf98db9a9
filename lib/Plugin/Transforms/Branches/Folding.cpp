//===- Folding.cpp - Turns a conditional into a bundle and back -----------===//
//
// While it is folded, the header's operands stand for all that the bundle reads
// and writes. The members keep their virtual registers, so that any renaming
// reaches them too.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Transforms/Branches/Folding.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

const TargetInstrInfo &opcodesFor(const MachineBasicBlock &MBB) {
  return *MBB.getParent()->getSubtarget().getInstrInfo();
}

/// From what saves EXEC, or else from the head's branches, to what restores it.
/// It has the members of an earlier bundle in place of its header.
std::vector<MachineInstr *> instructionsOf(const Conditional &If) {
  std::vector<MachineInstr *> Code;
  const auto First = If.SavesExec ? If.SavesExec->getIterator()
                                  : If.Head->getFirstInstrTerminator();
  append_range(Code,
               make_pointer_range(make_range(First, If.Head->instr_end())));
  for (MachineBasicBlock *MBB : If.Blocks)
    append_range(Code, make_pointer_range(MBB->instrs()));
  if (If.RestoresExec)
    Code.push_back(If.RestoresExec);
  erase_if(Code, [](const MachineInstr *MI) {
    return MI->isBundle() || MI->isDebugInstr();
  });
  return Code;
}

bool isLiveAt(const MachineOperand &MO, SlotIndex Slot,
              const LiveIntervals &LIS) {
  const LiveInterval &Interval = LIS.getInterval(MO.getReg());
  if (!Interval.hasSubRanges() || MO.getSubReg() == 0)
    return Interval.liveAt(Slot);
  const LaneBitmask Lanes = MO.getParent()
                                ->getMF()
                                ->getSubtarget()
                                .getRegisterInfo()
                                ->getSubRegIndexLaneMask(MO.getSubReg());
  return any_of(Interval.subranges(), [&](const LiveInterval::SubRange &Part) {
    return (Part.LaneMask & Lanes).any() && Part.liveAt(Slot);
  });
}

/// Readies the members' operands, and returns the header's. A register that a
/// conditional block writes counts as read too if its old value is live, since
/// that survives in the lanes and the iterations that skip the block.
std::vector<MachineOperand> summarise(const Conditional &If,
                                      const LiveIntervals &LIS,
                                      InstructionSet &Isa) {
  const std::vector<MachineInstr *> Code = instructionsOf(If);
  const SlotIndex Start = LIS.getInstructionIndex(*Code.front());
  SetVector<std::pair<Register, unsigned>> Reads;
  SetVector<std::pair<Register, unsigned>> Writes;
  SmallVector<Register> WrittenPhysical;
  const TargetRegisterInfo &TRI =
      *If.Head->getParent()->getSubtarget().getRegisterInfo();
  for (MachineInstr *MI : Code) {
    for (MachineOperand &MO : MI->operands()) {
      if (!MO.isReg() || !MO.getReg() || (MO.isUse() && MO.isUndef()))
        continue;
      const Register R = MO.getReg();
      const bool IsInput =
          R.isVirtual()
              ? isLiveAt(MO, Start, LIS)
              : MO.isUse() && none_of(WrittenPhysical, [&](Register Own) {
                  return TRI.regsOverlap(Own, R);
                });
      if (IsInput)
        Reads.insert({R, MO.getSubReg()});
      // An internal read is renamed with what the bundle defines, and any other
      // with what reaches it.
      MO.setIsInternalRead(MO.isUse() ? !IsInput : MO.getSubReg() != 0);
      if (MO.isDef())
        MO.setIsUndef(false);
    }
    for (const MachineOperand &MO : MI->all_defs()) {
      if (MO.getReg().isVirtual())
        Writes.insert({MO.getReg(), MO.getSubReg()});
      else if (!Isa.isControl(MO.getReg()))
        WrittenPhysical.push_back(MO.getReg());
    }
  }

  std::vector<MachineOperand> Operands{MachineOperand::CreateImm(0)};
  const auto Add = [&](Register R, unsigned Part, bool IsDef, bool IsUndef) {
    Operands.push_back(
        MachineOperand::CreateReg(R, IsDef, /*isImp=*/true, /*isKill=*/false,
                                  /*isDead=*/IsDef && R.isPhysical(), IsUndef,
                                  /*isEarlyClobber=*/false, Part));
  };
  for (const auto &[R, Part] : Writes)
    Add(R, Part, true, Part != 0 && !LIS.getInterval(R).liveAt(Start));
  // Neither may be live across what will be several blocks again.
  for (const StringRef Name : {"SCC", "VCC"})
    Add(Isa.registerNamed(Name), 0, true, false);
  for (const auto &[R, Part] : Reads)
    Add(R, Part, false, false);
  return Operands;
}

/// Replaces the branches of \p From, one of which skips to \p Join.
void markSkip(MachineBasicBlock &From, MachineBasicBlock &Join,
              InstructionSet &Isa) {
  const TargetInstrInfo &TII = opcodesFor(From);
  MachineBasicBlock *Taken = nullptr;
  MachineBasicBlock *Otherwise = nullptr;
  SmallVector<MachineOperand, 2> Condition;
  TII.analyzeBranch(From, Taken, Otherwise, Condition);
  if (Taken != &Join)
    TII.reverseBranchCondition(Condition);
  const BranchProbability Skips =
      MachineBranchProbabilityInfo().getEdgeProbability(&From, &Join);
  const DebugLoc Place = From.findBranchDebugLoc();
  TII.removeBranch(From);
  for (MachineInstr &MI : From.terminators())
    if (StringRef Name = opcodeOf(MI).name();
        Name.consume_back(opcodes::TerminatorForm))
      MI.setDesc(Isa.opcodeNamed(Name));
  Condition.back().setIsInternalRead(); // The header reads it, if need be.
  BuildMI(&From, Place, TII.get(TargetOpcode::KILL))
      .addImm(Skips.getCompl().getNumerator())
      .add(Condition);
}

/// Takes apart an earlier bundle, whose members join the new one.
void dissolve(MachineInstr &Header) {
  for (MachineInstr *MI : to_vector(make_pointer_range(membersOf(Header))))
    MI->unbundleFromPred();
  Header.eraseFromParent();
}

void foldOne(const Conditional &If, ArrayRef<MachineOperand> Operands,
             InstructionSet &Isa) {
  MachineBasicBlock &Head = *If.Head;
  MachineFunction &MF = *Head.getParent();
  const TargetInstrInfo &TII = opcodesFor(Head);
  markSkip(Head, *If.Join, Isa);
  const MachineInstrBuilder Header =
      BuildMI(Head, If.SavesExec ? *If.SavesExec : Head.back(),
              Head.back().getDebugLoc(), TII.get(TargetOpcode::BUNDLE))
          .add(Operands);
  for (MachineBasicBlock *MBB : If.Blocks) {
    if (MBB == If.Blocks.back())
      TII.removeBranch(*MBB);
    else
      markSkip(*MBB, *If.Join, Isa);
    for (MachineInstr &MI : make_early_inc_range(*MBB))
      if (MI.isBundle())
        dissolve(MI);
    Head.splice(Head.end(), MBB, MBB->begin(), MBB->end());
  }
  BuildMI(&Head, {}, TII.get(TargetOpcode::KILL)).addImm(If.Blocks.size());
  if (If.RestoresExec)
    Head.splice(Head.end(), If.Join, If.RestoresExec);

  SmallVector<const MachineInstr *> Accesses;
  for (MachineInstr &MI :
       make_range(std::next(Header->getIterator()), Head.instr_end())) {
    MI.bundleWithPred();
    if (MI.mayLoadOrStore(MachineInstr::IgnoreBundle))
      Accesses.push_back(&MI);
  }
  Header->cloneMergedMemRefs(MF, Accesses);

  for (MachineBasicBlock *MBB :
       concat<MachineBasicBlock *const>(ArrayRef(If.Head), If.Blocks))
    while (!MBB->succ_empty())
      MBB->removeSuccessor(MBB->succ_begin());
  for (MachineBasicBlock *MBB : If.Blocks)
    MBB->eraseFromParent();
  Head.addSuccessor(If.Join, BranchProbability::getOne());
  TII.insertUnconditionalBranch(Head, If.Join, {});
}

/// A write of some lanes needs a value to write into. Which lanes hold one has
/// changed with the order, so the bundle gets a fresh one where none does.
void defineFreshRegisters(MachineInstr &Header, const LiveIntervals &LIS) {
  SetVector<Register> Fresh;
  const SlotIndex Start = LIS.getInstructionIndex(Header);
  for (const MachineInstr &MI : membersOf(Header))
    for (const MachineOperand &MO : MI.all_defs())
      if (MO.getSubReg() != 0 && !LIS.getInterval(MO.getReg()).liveAt(Start))
        Fresh.insert(MO.getReg());
  MachineBasicBlock &MBB = *Header.getParent();
  for (const Register R : Fresh)
    BuildMI(MBB, Header, {}, opcodesFor(MBB).get(TargetOpcode::IMPLICIT_DEF),
            R);
}

/// Returns a new block with all that follows \p Marker.
MachineBasicBlock &splitAfter(MachineInstr &Marker) {
  MachineBasicBlock &Old = *Marker.getParent();
  MachineFunction &MF = *Old.getParent();
  MachineBasicBlock &New = *MF.CreateMachineBasicBlock(Old.getBasicBlock());
  MF.insert(std::next(Old.getIterator()), &New);
  New.splice(New.end(), &Old, std::next(Marker.getIterator()), Old.end());
  New.transferSuccessors(&Old);
  Old.addSuccessor(&New, BranchProbability::getOne());
  return New;
}

void restoreSkip(MachineInstr &Marker, MachineBasicBlock &Join,
                 InstructionSet &Isa) {
  MachineBasicBlock &From = *Marker.getParent();
  const TargetInstrInfo &TII = opcodesFor(From);
  const auto Runs = BranchProbability::getRaw(Marker.getOperand(0).getImm());
  From.setSuccProbability(From.succ_begin(), Runs);
  From.addSuccessor(&Join, Runs.getCompl());
  if (MachineInstr *Before = Marker.getPrevNode();
      Before && is(*Before, OpcodeTrait::ScalarMove) &&
      Before->getOperand(0).getReg().isPhysical() &&
      Isa.isControl(Before->getOperand(0).getReg()))
    Before->setDesc(Isa.opcodeNamed(
        (opcodeOf(*Before).name() + opcodes::TerminatorForm).str()));
  TII.insertBranch(From, &Join, nullptr,
                   to_vector(drop_begin(Marker.operands())),
                   Marker.getDebugLoc());
  Marker.eraseFromParent();
}

void unfoldOne(MachineInstr &Header, InstructionSet &Isa) {
  const auto Members = to_vector(make_pointer_range(membersOf(Header)));
  dissolve(Header);
  SmallVector<MachineInstr *> OpenSkips;
  for (MachineInstr *MI : Members) {
    for (MachineOperand &MO : MI->operands())
      if (MO.isReg())
        MO.setIsInternalRead(false);
    if (isSkipMarker(*MI)) {
      splitAfter(*OpenSkips.emplace_back(MI));
    } else if (isJoinMarker(*MI)) {
      MachineBasicBlock &Join = splitAfter(*MI);
      for (int64_t Left = MI->getOperand(0).getImm(); Left != 0; --Left)
        restoreSkip(*OpenSkips.pop_back_val(), Join, Isa);
      MI->eraseFromParent();
    }
  }
}

} // namespace

void fold(ArrayRef<Conditional> Conditionals, const LiveIntervals &LIS,
          InstructionSet &Isa) {
  const auto Operands = map_to_vector(Conditionals, [&](const Conditional &If) {
    return summarise(If, LIS, Isa);
  });
  for (const auto &[If, Own] : zip_equal(Conditionals, Operands))
    foldOne(If, Own, Isa);
}

bool unfold(MachineFunction &MF, const LiveIntervals &LIS,
            InstructionSet &Isa) {
  std::vector<MachineInstr *> Headers;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (isFoldedBranch(MI))
        Headers.push_back(&MI);
  for (MachineInstr *Header : Headers)
    defineFreshRegisters(*Header, LIS);
  // From the back, so that each split moves only a little.
  for (MachineInstr *Header : reverse(Headers))
    unfoldOne(*Header, Isa);
  return !Headers.empty();
}

} // namespace coexec
