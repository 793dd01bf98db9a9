//===- BranchFolding.cpp - Schedules a loop with branches as one block ----===//
//
// No instruction leaves its block, so each guarded load or rare rescale would
// cut a loop in two. We fold each such branch into one node for the search,
// which can then move other work across it, move the node itself and rotate the
// loop.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Transforms/Blocks.h"
#include "coexec/Plugin/Transforms/Branches/Folding.h"
#include "coexec/Plugin/Transforms/Branches/GuardSplitting.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

class ConditionalFinder {
public:
  explicit ConditionalFinder(const Site &At)
      : Loops(At.Facts.Loops), MRI(At.MF.getRegInfo()),
        TII(*At.MF.getSubtarget().getInstrInfo()) {}

  /// Whether a bundle could stand anywhere in \p Loop.
  bool suits(const MachineLoop &Loop) const {
    return holdsMatrixWork(Loop.getBlocks()) &&
           all_of(Loop.blocks(), [&](const MachineBasicBlock *MBB) {
             return MBB->livein_empty() && !MBB->hasAddressTaken() &&
                    all_of(*MBB, [&](const MachineInstr &MI) {
                      return !MI.isCall() && hasOnlyLocalRegisters(MI);
                    });
           });
  }

  std::optional<Conditional> conditionalAfter(MachineBasicBlock &Head) const {
    if (Head.succ_size() != 2)
      return std::nullopt;
    for (const unsigned Way : {0, 1})
      if (auto Found = follow(Head, *Head.succ_begin()[Way],
                              *Head.succ_begin()[1 - Way]))
        return Found;
    return std::nullopt;
  }

  /// A first look, while empty blocks may still hide its shape.
  bool mayBeConditional(MachineBasicBlock &MBB) const {
    const auto Work =
        make_range(MBB.getFirstNonDebugInstr(), MBB.getFirstTerminator());
    return MBB.pred_size() == 1 && MBB.succ_size() == 1 &&
           (*MBB.pred_begin())->succ_size() == 2 &&
           Loops.getLoopFor(*MBB.pred_begin()) == Loops.getLoopFor(&MBB) &&
           !Work.empty() && all_of(Work, [&](const MachineInstr &MI) {
             return isPlainWork(MI);
           });
  }

private:
  /// A bundle keeps SCC and VCC from being live across it, but no others.
  bool hasOnlyLocalRegisters(const MachineInstr &MI) const {
    return all_of(MI.operands(), [&](const MachineOperand &MO) {
      if (!MO.isReg() || !MO.getReg().isPhysical() ||
          MRI.isReserved(MO.getReg()))
        return true;
      const StringRef Name = MRI.getTargetRegisterInfo()->getName(MO.getReg());
      return Name == "SCC" || Name.starts_with("VCC");
    });
  }

  bool writesReserved(const MachineInstr &MI) const {
    return any_of(MI.all_defs(), [&](const MachineOperand &MO) {
      return MO.getReg().isPhysical() && MRI.isReserved(MO.getReg());
    });
  }

  bool isPlainWork(const MachineInstr &MI) const {
    if (MI.isDebugInstr() || MI.isKill() || MI.isImplicitDef() ||
        isFoldedBranch(MI))
      return true;
    // It would seem to overwrite the old value before the bundle could keep it.
    if (any_of(MI.all_defs(), [&](const MachineOperand &MO) {
          return MO.isEarlyClobber() && !MRI.hasOneDef(MO.getReg());
        }))
      return false;
    // Other pseudo instructions may become blocks, or mark whole-wave code.
    const bool IsKnown = MI.isCopy() || is(MI, OpcodeTrait::Vector) ||
                         is(MI, OpcodeTrait::MovesInEitherFile) ||
                         is(MI, OpcodeTrait::Scalar) || MI.mayLoadOrStore();
    return IsKnown && !MI.isBundle() && !MI.isInlineAsm() &&
           !MI.hasUnmodeledSideEffects() && !MI.hasOrderedMemoryRef() &&
           !isReadModifyWrite(MI) && !MI.mayRaiseFPException() &&
           !MI.isNotDuplicable() && !writesReserved(MI) &&
           !is(MI, OpcodeTrait::HiddenState) &&
           !is(MI, OpcodeTrait::CopiesLds) && !is(MI, Kind::Wait);
  }

  /// Where the code starts that narrows EXEC at the end of \p MBB; its first
  /// branch if there is none. Empty if the block ends in any other way.
  std::optional<MachineBasicBlock::iterator>
  findGuard(MachineBasicBlock &MBB) const {
    MachineBasicBlock *Taken = nullptr;
    MachineBasicBlock *Otherwise = nullptr;
    SmallVector<MachineOperand, 2> Condition;
    if (TII.analyzeBranch(MBB, Taken, Otherwise, Condition))
      return std::nullopt;
    const auto First = MBB.getFirstTerminator();
    if (all_of(MBB.terminators(), [](const MachineInstr &MI) {
          return is(MI, OpcodeTrait::UniformBranch);
        }))
      return First;
    if (!is(*First, OpcodeTrait::ScalarMove) || !writesReserved(*First) ||
        !is(*std::next(First), OpcodeTrait::BranchesWithoutLanes) ||
        std::distance(MBB.begin(), First) < 2)
      return std::nullopt;
    const MachineInstr &Narrows = *std::prev(First);
    const auto Saves = std::prev(First, 2);
    const bool Matches =
        Saves->isCopy() && writesReserved(*Saves) &&
        Saves->getOperand(0).getSubReg() == 0 &&
        is(Narrows, ScalarFunction::And) &&
        Narrows.readsVirtualRegister(Saves->getOperand(0).getReg()) &&
        First->getOperand(1).isReg() &&
        First->getOperand(1).getReg() == Narrows.getOperand(0).getReg();
    return Matches ? std::optional(Saves) : std::nullopt;
  }

  std::optional<Conditional> follow(MachineBasicBlock &Head,
                                    MachineBasicBlock &First,
                                    MachineBasicBlock &Join) const {
    const MachineLoop *Loop = Loops.getLoopFor(&Head);
    const auto Guard = findGuard(Head);
    if (!Guard || !Loop->contains(&Join) || Loops.isLoopHeader(&Join))
      return std::nullopt;
    Conditional If{&Head, {}, &Join};
    if (!(*Guard)->isTerminator()) {
      If.SavesExec = &**Guard;
      If.RestoresExec = &*Join.getFirstNonDebugInstr();
      if (!is(*If.RestoresExec, ScalarFunction::Or) ||
          !writesReserved(*If.RestoresExec) ||
          !If.RestoresExec->readsVirtualRegister(
              If.SavesExec->getOperand(0).getReg()))
        return std::nullopt;
    }
    for (MachineBasicBlock *MBB = &First; MBB;) {
      const auto End = findGuard(*MBB);
      if (MBB->pred_size() != 1 || Loops.getLoopFor(MBB) != Loop ||
          !MBB->isSuccessor(&Join) || MBB->succ_size() > 2 || !End ||
          (!(*End)->isTerminator() && !If.SavesExec) ||
          !std::all_of(MBB->begin(), *End,
                       [&](const MachineInstr &MI) { return isPlainWork(MI); }))
        return std::nullopt;
      If.Blocks.push_back(MBB);
      const auto Next =
          find_if(MBB->successors(),
                  [&](const MachineBasicBlock *To) { return To != &Join; });
      MBB = Next == MBB->succ_end() ? nullptr : *Next;
    }
    return Join.pred_size() == If.Blocks.size() + 1 ? std::optional(If)
                                                    : std::nullopt;
  }

  const MachineLoopInfo &Loops;
  const MachineRegisterInfo &MRI;
  const TargetInstrInfo &TII;
};

/// The outermost loops in which to fold, that have a branch besides their own.
std::vector<MachineLoop *> findBranchyNests(const Site &At) {
  const ConditionalFinder Finder(At);
  std::vector<MachineLoop *> Nests;
  for (MachineLoop *Loop : At.Facts.Loops.getLoopsInPreorder())
    if (none_of(
            Nests,
            [&](const MachineLoop *Outer) { return Outer->contains(Loop); }) &&
        Loop->getNumBlocks() > 1 && Finder.suits(*Loop))
      Nests.push_back(Loop);
  return Nests;
}

std::vector<Conditional> findConditionals(const Site &At) {
  std::vector<Conditional> Found;
  for (const MachineLoop *Nest : findBranchyNests(At))
    for (MachineBasicBlock *MBB : Nest->blocks())
      if (const auto If = ConditionalFinder(At).conditionalAfter(*MBB))
        Found.push_back(*If);
  return Found;
}

/// The checker judges each bundle as part of each order that has it.
class FoldBranches final : public Change {
public:
  /// Nested conditionals take a round for each level.
  void apply(const Site &At) const override {
    for (bool Changed = true; Changed;) {
      for (const MachineLoop *Nest : findBranchyNests(At))
        straighten(*Nest);
      reanalyse(At.MF, At.Facts);
      std::vector<Conditional> Conditionals = findConditionals(At);
      if (At.Asked.Constants.SplitsGuards &&
          splitAfterLoads(Conditionals, *At.Facts.Intervals)) {
        reanalyse(At.MF, At.Facts);
        Conditionals = findConditionals(At);
      }
      Changed = !Conditionals.empty();
      fold(Conditionals, *At.Facts.Intervals, At.Isa);
      At.Facts.Dominators->recalculate(At.MF);
      At.Facts.Loops.calculate(*At.Facts.Dominators);
    }
  }

  void describe(Remark &R) const override {
    R << "schedules each branch that only skips plain work as one instruction";
  }
};

class BranchFolding final : public Transform {
public:
  BranchFolding()
      : Transform({.Name = "branch-folding",
                   .Label = "folding branches",
                   .Droppable = true}) {}

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    const ConditionalFinder Finder(At);
    const auto MayHaveConditional = [&](const MachineLoop *Nest) {
      return any_of(Nest->blocks(), [&](MachineBasicBlock *MBB) {
        return Finder.mayBeConditional(*MBB);
      });
    };
    return any_of(findBranchyNests(At), MayHaveConditional)
               ? std::make_unique<FoldBranches>()
               : nullptr;
  }

  void cleanUpBeforeAllocation(const Site &At) const override {
    if (unfold(At.MF, *At.Facts.Intervals, At.Isa))
      reanalyse(At.MF, At.Facts);
  }
};

} // namespace

const Transform &branchFolding() {
  static const BranchFolding Instance;
  return Instance;
}

} // namespace coexec
