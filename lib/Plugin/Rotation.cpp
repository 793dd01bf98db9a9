//===- Rotation.cpp - Rotates a loop of one block -------------------------===//

#include "coexec/Plugin/Rotation.h"
#include "coexec/Plugin/Reorder.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

bool isUniformBranch(const MachineInstr &MI) {
  const StringRef Name = opcodeName(MI);
  return Name == "S_BRANCH" || Name.starts_with("S_CBRANCH_SCC") ||
         Name.starts_with("S_CBRANCH_VCC");
}

MachineBasicBlock &exitOf(MachineBasicBlock &Loop) {
  return **find_if(Loop.successors(),
                   [&](const MachineBasicBlock *To) { return To != &Loop; });
}

MachineBasicBlock &addCopy(MachineFunction::iterator Before,
                           MachineBasicBlock &Loop,
                           MachineBasicBlock::iterator Begin,
                           MachineBasicBlock::iterator End) {
  MachineFunction &MF = *Loop.getParent();
  MachineBasicBlock &Copy = *MF.CreateMachineBasicBlock(Loop.getBasicBlock());
  MF.insert(Before, &Copy);
  for (const MachineInstr &MI : make_range(Begin, End)) {
    Copy.push_back(MF.CloneMachineInstr(&MI));
    // Tail merging would fold it back into the loop, and split the loop's
    // block.
    Copy.back().setFlag(MachineInstr::NoMerge);
  }
  return Copy;
}

void fallThroughOrJump(MachineBasicBlock &From, MachineBasicBlock &To) {
  const bool Jumps = !From.empty() && From.back().isUnconditionalBranch();
  if (!Jumps && !From.isLayoutSuccessor(&To))
    From.getParent()->getSubtarget().getInstrInfo()->insertUnconditionalBranch(
        From, &To, {});
}

} // namespace

std::optional<LoopShape> shapeOf(const MachineRegion &Where,
                                 InstructionSet &Isa) {
  MachineBasicBlock &Loop = *Where.Blocks.front();
  if (!Where.IsLoop || Where.Blocks.size() != 1 || Loop.succ_size() != 2 ||
      Loop.isEntryBlock() || Loop.hasAddressTaken() || !Loop.livein_empty() ||
      !exitOf(Loop).livein_empty() ||
      !all_of(Loop.terminators(), isUniformBranch))
    return std::nullopt;
  const MachineRegisterInfo &MRI = Loop.getParent()->getRegInfo();
  LoopShape Shape;
  SetVector<MCRegister> Local;
  for (const MachineInstr &MI :
       instructionsWithoutDebug(Loop.begin(), Loop.end())) {
    if (MI.isBundle() || MI.isNotDuplicable() || MI.isCall() ||
        MI.isInlineAsm() || MI.isPosition())
      return std::nullopt;
    Shape.FirstBranch += MI.isTerminator() ? 0 : 1;
    for (const MachineOperand &MO : MI.all_defs()) {
      if (!MO.getReg().isPhysical())
        continue;
      // The allocator may put copies at the cut, which need the usual EXEC.
      if (Isa.isControl(MO.getReg()))
        return std::nullopt;
      if (!MRI.isReserved(MO.getReg()))
        Local.insert(MO.getReg());
    }
  }
  // So long a loop loses little at its seam, and a copy would strain the cache.
  constexpr NodeId MaxSize = 4096;
  if (Shape.FirstBranch > MaxSize)
    return std::nullopt;
  Instruction Named;
  for (const MCRegister R : Local)
    Isa.addOperand(Named, R, Role::Write);
  for (const Operand &O : Named.Operands)
    Shape.Local.push_back(O.Registers);
  return Shape;
}

std::optional<Violation> rotate(MachineBasicBlock &Loop,
                                ArrayRef<MachineInstr *> Head,
                                ArrayRef<MachineInstr *> Tail,
                                const Analyses &Facts) {
  SmallVector<MachineInstr *, 0> Flat(Head);
  append_range(Flat, Tail);
  append_range(Flat, make_pointer_range(Loop.terminators()));
  erase_if(Flat, std::mem_fn(&MachineInstr::isDebugInstr));
  reorder(Loop, Flat, Facts.Intervals);

  MachineBasicBlock &After = exitOf(Loop);
  const MachineBasicBlock::iterator Branches = Loop.getFirstTerminator();
  const MachineBasicBlock::iterator TailBegin = Tail.front();
  MachineBasicBlock &Exit =
      addCopy(std::next(Loop.getIterator()), Loop, TailBegin, Branches);
  Loop.ReplaceUsesOfBlockWith(&After, &Exit);
  Exit.addSuccessor(&After, BranchProbability::getOne());
  fallThroughOrJump(Exit, After);

  Loop.splice(Loop.begin(), &Loop, TailBegin, Branches);
  MachineBasicBlock &Entry =
      addCopy(Loop.getIterator(), Loop, Head.front(), Loop.end());
  for (MachineBasicBlock *From : to_vector(Loop.predecessors()))
    if (From != &Loop)
      From->ReplaceUsesOfBlockWith(&Loop, &Entry);
  for (auto To = Loop.succ_begin(); To != Loop.succ_end(); ++To)
    Entry.copySuccessor(&Loop, To);
  fallThroughOrJump(Entry, Exit);
  std::optional<Violation> Found =
      checkCopies({Entry, Loop, Exit, After}, Tail.size());

  MachineFunction &MF = *Loop.getParent();
  Facts.Dominators->recalculate(MF);
  Facts.Loops.calculate(*Facts.Dominators);
  Facts.Intervals->getSlotIndexes()->reanalyze(MF);
  Facts.Intervals->reanalyze(MF);
  return Found;
}

} // namespace coexec
