//===- SkipRemoval.cpp - Runs guarded accesses without a branch -----------===//
//
// EXEC alone keeps a guarded load from the lanes that must not run it. The
// branch round it only saves time if no lane is left, and it costs more than it
// saves: LLVM cannot count a load that may have been skipped, so a wait for any
// earlier one waits for it too. The branch stays until registers are allocated,
// since the allocator needs its edge to keep what the other lanes hold.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Transforms/Transform.h"

using namespace llvm;

namespace coexec {
namespace {

bool isHarmlessWithoutLanes(const MachineInstr &MI, InstructionSet &Isa) {
  if (MI.isBundle() || MI.isMetaInstruction())
    return !MI.isPosition();
  const std::optional<Instruction> I = Isa.describe(MI.getOpcode());
  if (!I || MI.isInlineAsm() || MI.hasUnmodeledSideEffects() ||
      MI.hasOrderedMemoryRef() || isReadModifyWrite(MI) ||
      I->is(OpcodeTrait::HiddenState) || I->is(OpcodeTrait::CopiesLds))
    return false;
  if (I->Op.isValu())
    return !I->is(OpcodeTrait::NamesLane) &&
           !I->is(OpcodeTrait::VectorCompareToExec);
  if (I->Op.Is != Kind::Scalar)
    return I->Op.isVectorAccess();
  const bool WritesExec = any_of(MI.all_defs(), [&](const MachineOperand &MO) {
    return Isa.isControl(MO.getReg());
  });
  return I->is(OpcodeTrait::Scalar) && !MI.mayLoadOrStore() && !MI.isCall() &&
         (!WritesExec || I->is(OpcodeTrait::NarrowsMask));
}

/// The branch of \p Head, if it can go. \p Dropped has those that come later in
/// the layout.
MachineInstr *findSkip(MachineBasicBlock &Head, const Site &At,
                       ArrayRef<MachineInstr *> Dropped) {
  const auto Branch = find_if(
      Head.terminators(), [](const MachineInstr &MI) { return MI.isBranch(); });
  if (Branch == Head.end() || !is(*Branch, OpcodeTrait::BranchesWithoutLanes) ||
      Head.succ_size() != 2)
    return nullptr;
  std::vector<const MachineInstr *> Skipped;
  const MachineBasicBlock *Join = Branch->getOperand(0).getMBB();
  const auto Onward = [&](const MachineBasicBlock &From) {
    return *find_if(From.successors(), [&](const MachineBasicBlock *To) {
      return To != Join || From.succ_size() == 1;
    });
  };
  for (const MachineBasicBlock *MBB = Onward(Head); MBB != Join;
       MBB = Onward(*MBB)) {
    if (MBB->pred_size() != 1 || !MBB->isSuccessor(Join) ||
        is_contained(At.Where->RareBlocks, MBB))
      return nullptr;
    for (const MachineInstr &MI : MBB->instrs()) {
      if (MI.isUnconditionalBranch() || is_contained(Dropped, &MI))
        continue;
      if (MI.isBranch() || !isHarmlessWithoutLanes(MI, At.Isa))
        return nullptr;
      if (!MI.isMetaInstruction() && !MI.isBundle())
        Skipped.push_back(&MI);
    }
  }
  const bool Accesses = any_of(Skipped, [](const MachineInstr *MI) {
    return MI->mayLoadOrStore(MachineInstr::IgnoreBundle);
  });
  return Accesses && Skipped.size() <= At.Asked.Constants.MaxUnskippedSize
             ? &*Branch
             : nullptr;
}

class DropSkips final : public Change {
public:
  explicit DropSkips(std::vector<MachineInstr *> Skips)
      : Skips(std::move(Skips)) {}

  /// Each block stays in the loops that it was in.
  void apply(const Site &) const override {
    for (MachineInstr *Branch : Skips) {
      Branch->getParent()->removeSuccessor(Branch->getOperand(0).getMBB(),
                                           /*NormalizeSuccProbs=*/true);
      Branch->eraseFromParent();
    }
  }

  void describe(Remark &R) const override {
    R << "left " << Field("Branches", Skips.size())
      << " guarded accesses to EXEC alone, without a branch";
  }

private:
  std::vector<MachineInstr *> Skips;
};

class SkipRemoval final : public Transform {
public:
  SkipRemoval()
      : Transform({.Name = "skip-removal",
                   .Label = "removing skips",
                   .RemarkName = "SkipsRemoved"}) {}

  std::unique_ptr<Change>
  proposeForScheduledLoop(const Site &At,
                          const RegionBuilder &) const override {
    std::vector<MachineInstr *> Skips;
    for (MachineBasicBlock *MBB : reverse(At.Where->Blocks))
      if (MachineInstr *Found = findSkip(*MBB, At, Skips))
        Skips.push_back(Found);
    return Skips.empty() ? nullptr
                         : std::make_unique<DropSkips>(std::move(Skips));
  }
};

} // namespace

const Transform &skipRemoval() {
  static const SkipRemoval Instance;
  return Instance;
}

} // namespace coexec
