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

std::optional<Violation> checkValues(Instructions Before, Instructions After) {
  Reordering R{Before, After, {}};
  if (auto Found = match(R))
    return Found;
  return checkRegisters(R, /*HasLiveOuts=*/true);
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

/// The first of \p Code to read an unreserved physical register from before it.
const MachineInstr *findPhysicalInput(Instructions Code) {
  const MachineRegisterInfo &MRI = Code.front()->getMF()->getRegInfo();
  const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
  DenseSet<MCRegUnit> Written;
  for (const MachineInstr *MI : Code) {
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

/// Enough iterations of a loop to show all that its stages can swap, one after
/// the other and as the pipeline runs them.
class Iterations {
public:
  /// \p One has the loop's order and the kernel's.
  Iterations(const Reordering &One,
             const DenseMap<const MachineInstr *, int> &Stages) {
    const int Count = *max_element(make_second_range(Stages)) + 1;
    std::vector<std::tuple<int, unsigned, unsigned>> Times;
    for (const int Iteration : seq(Count)) {
      for (const auto [MI, Position] : zip_equal(One.Before, One.NewPosition)) {
        Times.emplace_back(Iteration + Stages.at(MI), Position, Old.size());
        Old.push_back(MI);
      }
    }
    sort(Times);
    NewPosition.resize(Old.size());
    for (const auto &[Trip, Position, Was] : Times) {
      NewPosition[Was] = New.size();
      New.push_back(Old[Was]);
    }
  }

  Reordering all() const { return {Old, New, NewPosition}; }

private:
  std::vector<const MachineInstr *> Old;
  std::vector<const MachineInstr *> New;
  std::vector<unsigned> NewPosition;
};

} // namespace

std::optional<Violation> Checker::check(Instructions Before, Instructions After,
                                        IterationBoundary Boundary) const {
  if (auto Found = checkValues(Before, After))
    return Found;
  return checkEffects(Before, After, Boundary);
}

std::optional<Violation>
Checker::checkPipeline(Instructions Before, ArrayRef<StagedInstruction> Kernel,
                       ArrayRef<Register> Renamed,
                       IterationBoundary Boundary) const {
  std::vector<const MachineInstr *> After;
  DenseMap<const MachineInstr *, int> Stages;
  for (const auto &[MI, Stage] : Kernel) {
    After.push_back(MI);
    Stages[MI] = Stage;
    for (const MachineInstr &Member : membersOf(*MI))
      Stages[&Member] = Stage;
  }
  Reordering Whole{Before, After, {}};
  if (auto Found = match(Whole))
    return Found;
  const Instructions Body = Before.take_until(
      [](const MachineInstr *MI) { return MI->isTerminator(); });
  for (const size_t Place : seq(Body.size(), Before.size()))
    if (Before[Place] != After[Place] || Stages.at(Before[Place]) != 0)
      return Violation{Before[Place], "no longer ends the first stage"};
  if (const MachineInstr *Reader = findPhysicalInput(After))
    return Violation{Reader, "needs a physical register from another block"};
  if (auto Found = checkRegisters(Iterations(Whole, Stages).all(),
                                  /*HasLiveOuts=*/false, Renamed))
    return Found;

  const auto Old = unfolded(Body);
  const auto New = unfolded(ArrayRef(After).take_front(Body.size()));
  Reordering Effects{Old, New, {}};
  if (auto Found = match(Effects))
    return Found;
  return checkEffects(Iterations(Effects, Stages).all(),
                      {Old.size(), Boundary.IsKnown});
}

std::optional<Violation> Checker::checkRestoring(Instructions Before,
                                                 Instructions After,
                                                 Instructions Accesses) const {
  if (Before != After)
    if (auto Found = checkValues(Before, After))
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
  Boundary.Period = unfolded(Before.take_front(Boundary.Period)).size();
  Reordering R{Old, New, {}};
  if (auto Found = match(R))
    return Found;
  return checkEffects(R, Boundary);
}

std::optional<Violation>
Checker::checkEffects(const Reordering &R, IterationBoundary Boundary) const {
  const size_t Repeated =
      Boundary.Period == 0 ? 0 : R.Before.size() - Boundary.Period;
  if (auto Found = checkCrossings(R, Hints, Repeated))
    return Found;
  if (auto Found = checkCountedOrder(R, Counted))
    return Found;
  if (auto Found = checkAssemblyDistances(R))
    return Found;
  return checkMemory(R, AA, Boundary);
}

} // namespace coexec
