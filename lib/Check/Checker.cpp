//===- Checker.cpp - Does a new order mean the same? ----------------------===//

#include "coexec/Check/Checker.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {

StringRef opcodeOf(const MachineInstr &MI) {
  return MI.getMF()->getSubtarget().getInstrInfo()->getName(MI.getOpcode());
}

std::string quote(const MachineInstr &MI) {
  std::string Text;
  raw_string_ostream OS(Text);
  MI.print(OS, /*IsStandalone=*/true, /*SkipOpers=*/false,
           /*SkipDebugLoc=*/true,
           /*AddNewLine=*/false);
  return ("'" + StringRef(Text).split(" :: ").first + "'").str();
}

std::string Violation::describe() const { return quote(*Culprit) + " " + What; }

std::optional<Violation> Checker::check(Instructions Before,
                                        Instructions After) const {
  DenseMap<const MachineInstr *, unsigned> Unmatched;
  for (const auto [Position, MI] : enumerate(After))
    if (!Unmatched.try_emplace(MI, Position).second)
      return Violation{MI, "is doubled"};
  Reordering R{Before, After, {}};
  for (const MachineInstr *MI : Before) {
    const auto Found = Unmatched.find(MI);
    if (Found == Unmatched.end())
      return Violation{MI, "is lost"};
    R.NewPosition.push_back(Found->second);
    Unmatched.erase(Found);
  }
  for (const MachineInstr *MI : After)
    if (Unmatched.contains(MI))
      return Violation{MI, "comes from another block"};

  if (auto Found = checkRegisters(R))
    return Found;
  if (auto Found = checkSides(R, HintsBind))
    return Found;
  if (auto Found = checkCountedOrder(R, Counted))
    return Found;
  if (auto Found = checkAssemblyDistances(R))
    return Found;
  return checkMemory(R, AA);
}

} // namespace coexec
