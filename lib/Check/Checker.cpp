//===- Checker.cpp - Does a new order mean the same? ----------------------===//

#include "coexec/Check/Checker.h"
#include "coexec/Assembly/Statement.h"
#include "coexec/Check/FoldedBranch.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {

const verify::OpcodeMeaning &meaningOf(const MachineInstr &MI) {
  return verify::meaningOf(MI.getOpcode(),
                           *MI.getMF()->getSubtarget().getInstrInfo());
}

SmallVector<Action, 1> actionsOf(const MachineInstr &MI) {
  if (!MI.isInlineAsm()) {
    Action Own{&meaningOf(MI), MI.mayLoad(MachineInstr::IgnoreBundle),
               MI.mayStore(MachineInstr::IgnoreBundle), !MI.all_defs().empty()};
    for (const MachineOperand &MO : MI.explicit_operands())
      Own.Immediate = MO.isImm() ? MO.getImm() : Own.Immediate;
    return {Own};
  }
  SmallVector<Action, 1> Actions;
  const TargetInstrInfo &TII = *MI.getMF()->getSubtarget().getInstrInfo();
  const auto Read = readStatement(MI);
  for (const ParsedInstruction &I : Read->Instructions) {
    Action &Own = Actions.emplace_back(
        Action{&verify::meaningOf(I.Inst.getOpcode(), TII), I.Desc->mayLoad(),
               I.Desc->mayStore(),
               I.Desc->getNumDefs() != 0 || !I.Desc->implicit_defs().empty()});
    for (const MCOperand &Field : I.Inst)
      Own.Immediate = Field.isImm() ? Field.getImm() : Own.Immediate;
  }
  return Actions;
}

bool isOpaqueAssembly(const MachineInstr &MI) {
  return MI.isInlineAsm() && readStatement(MI)->isOpaque();
}

std::string quote(const MachineInstr &MI) {
  if (MI.isInlineAsm())
    return "the statement " + quoteStatement(MI);
  std::string Text;
  raw_string_ostream OS(Text);
  MI.print(OS, /*IsStandalone=*/true, /*SkipOpers=*/false,
           /*SkipDebugLoc=*/true,
           /*AddNewLine=*/false);
  return ("'" + StringRef(Text).split(" :: ").first + "'").str();
}

std::string Violation::describe() const { return quote(*Culprit) + " " + What; }

namespace {

/// Fills in the new positions.
std::optional<Violation> match(Reordering &R) {
  DenseMap<const MachineInstr *, unsigned> Unmatched;
  for (const auto [Position, MI] : enumerate(R.After))
    if (!Unmatched.try_emplace(MI, Position).second)
      return Violation{MI, "is doubled"};
  for (const MachineInstr *MI : R.Before) {
    const auto Found = Unmatched.find(MI);
    if (Found == Unmatched.end())
      return Violation{MI, "is lost"};
    R.NewPosition.push_back(Found->second);
    Unmatched.erase(Found);
  }
  for (const MachineInstr *MI : R.After)
    if (Unmatched.contains(MI))
      return Violation{MI, "comes from another block"};
  return std::nullopt;
}

std::optional<Violation> checkValues(Instructions Before, Instructions After,
                                     bool HasLiveOuts) {
  Reordering R{Before, After, {}};
  if (auto Found = match(R))
    return Found;
  return checkRegisters(R, HasLiveOuts);
}

/// \p Code with the members of each folded branch in its place.
std::vector<const MachineInstr *> unfolded(Instructions Code) {
  std::vector<const MachineInstr *> Flat;
  for (const MachineInstr *MI : Code) {
    if (isFoldedBranch(*MI))
      append_range(Flat, make_pointer_range(membersOf(*MI)));
    else
      Flat.push_back(MI);
  }
  return Flat;
}

/// The first of \p Tail to read an unreserved physical register from before it.
const MachineInstr *findPhysicalInput(Instructions Tail) {
  const MachineRegisterInfo &MRI = Tail.front()->getMF()->getRegInfo();
  const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
  DenseSet<MCRegUnit> Written;
  for (const MachineInstr *MI : Tail) {
    for (const MachineOperand &MO : MI->all_uses())
      if (MO.getReg().isPhysical() && !MO.isUndef() &&
          !MRI.isReserved(MO.getReg()) &&
          !all_of(TRI.regunits(MO.getReg()),
                  [&](MCRegUnit Part) { return Written.contains(Part); }))
        return MI;
    for (const MachineOperand &MO : MI->all_defs())
      if (MO.getReg().isPhysical())
        Written.insert_range(TRI.regunits(MO.getReg()));
  }
  return nullptr;
}

} // namespace

std::optional<Violation> Checker::check(Instructions Before, Instructions After,
                                        IterationBoundary Boundary) const {
  if (auto Found = checkValues(Before, After, /*HasLiveOuts=*/true))
    return Found;
  return checkEffects(Before, After, Boundary);
}

std::optional<Violation> Checker::checkCut(Instructions Before,
                                           Instructions Head, Instructions Tail,
                                           IterationBoundary Boundary) const {
  const Instructions Body = Before.take_until(
      [](const MachineInstr *MI) { return MI->isTerminator(); });
  SmallVector<const MachineInstr *, 0> Sequence(Head);
  append_range(Sequence, Tail);
  if (auto Found = checkEffects(Body, Sequence, Boundary))
    return Found;
  if (const MachineInstr *Reader =
          Tail.empty() ? nullptr : findPhysicalInput(Tail))
    return Violation{Reader, "needs a physical register from the head"};

  const Instructions Branches = Before.drop_front(Body.size());
  Sequence.insert(Sequence.begin() + Head.size(), Branches.begin(),
                  Branches.end());
  return checkValues(
      Before, Sequence,
      any_of(Before.front()->getParent()->successors(),
             [](const MachineBasicBlock *To) { return !To->livein_empty(); }));
}

std::optional<Violation> Checker::checkOvertaking(Instructions Body,
                                                  Instructions Loads) const {
  // A load keeps its place in the code, and so the priority that it runs at.
  const auto Others = filter_to_vector(Body, [&](const MachineInstr *MI) {
    return !is_contained(Loads, MI) && !MI->isTerminator() &&
           !meaningOf(*MI).has(verify::SetsPriority);
  });
  SmallVector<const MachineInstr *, 0> Before(Others.begin(), Others.end());
  append_range(Before, Loads);
  SmallVector<const MachineInstr *, 0> After(Loads);
  append_range(After, Others);
  return checkEffects(Before, After, {Others.size()});
}

std::optional<Violation> Checker::checkRestoring(Instructions Before,
                                                 Instructions After,
                                                 Instructions Accesses) const {
  if (Before != After)
    if (auto Found = checkValues(Before, After, /*HasLiveOuts=*/true))
      return Found;
  const DenseSet<const MachineInstr *> Listed(from_range, Accesses);
  const auto Now = filter_to_vector(
      After, [&](const MachineInstr *MI) { return Listed.contains(MI); });
  return checkEffects(Accesses, Now, {});
}

std::optional<Violation>
Checker::checkEffects(Instructions Before, Instructions After,
                      IterationBoundary Boundary) const {
  const auto Old = unfolded(Before);
  const auto New = unfolded(After);
  Boundary.Position = unfolded(Before.take_front(Boundary.Position)).size();
  Reordering R{Old, New, {}};
  if (auto Found = match(R))
    return Found;
  if (auto Found = checkCrossings(R, Hints))
    return Found;
  if (auto Found = checkCountedOrder(R, Counted))
    return Found;
  if (auto Found = checkAssemblyDistances(R))
    return Found;
  return checkMemory(R, AA, Boundary);
}

} // namespace coexec
