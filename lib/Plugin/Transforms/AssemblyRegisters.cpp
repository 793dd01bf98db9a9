//===- AssemblyRegisters.cpp - Declares the hidden operands of assembly ---===//
//
// Authors seldom tell the compiler that a statement writes M0, and cannot tell
// it that one reads M0 or EXEC. Their kernel works in the order that it
// happened to get. Before we change that, each such register becomes an
// operand, which we and the checker respect.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Lowering/Statements.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "llvm/CodeGen/LiveIntervals.h"

using namespace llvm;

namespace coexec {
namespace {

std::vector<MachineInstr *> findStatements(MachineFunction &MF) {
  std::vector<MachineInstr *> Statements;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (MI.isInlineAsm() && !readStatement(MI)->undeclaredBy(MI).empty() &&
          whyOpaque(MI).empty())
        Statements.push_back(&MI);
  return Statements;
}

class DeclareRegisters final : public Change {
public:
  explicit DeclareRegisters(std::vector<MachineInstr *> Statements)
      : Statements(std::move(Statements)) {}

  void apply(const Site &At) const override {
    for (MachineInstr *Asm : Statements) {
      declareRegisters(*Asm, [](const SpecialRegister &) { return true; });
      const auto Read = readStatement(*Asm);
      for (const SpecialRegister &S : Read->Special)
        if (At.Facts.Intervals)
          At.Facts.Intervals->removeAllRegUnitsForPhysReg(S.Register);
    }
  }

  void describe(Remark &R) const override {
    R << "read " << Field("Statements", Statements.size())
      << " assembly statements that use registers beyond their operands";
  }

private:
  std::vector<MachineInstr *> Statements;
};

class AssemblyRegisters final : public Transform {
public:
  AssemblyRegisters()
      : Transform({.Name = "assembly-registers",
                   .Label = "declaring registers",
                   .RemarkName = "AssemblyRead"}) {}

  bool isNeededBy(MachineFunction &MF) const override {
    return !findStatements(MF).empty();
  }

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    std::vector<MachineInstr *> Statements = findStatements(At.MF);
    return Statements.empty()
               ? nullptr
               : std::make_unique<DeclareRegisters>(std::move(Statements));
  }
};

} // namespace

const Transform &assemblyRegisters() {
  static const AssemblyRegisters Instance;
  return Instance;
}

} // namespace coexec
