//===- AssemblyRegisters.cpp - Declares what statements use in silence ----===//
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

class DeclareRegisters final : public Change {
public:
  explicit DeclareRegisters(std::vector<MachineInstr *> Statements)
      : Statements(std::move(Statements)) {}

  /// More operands only forbid more.
  std::optional<Violation> check(const Site &) const override {
    return std::nullopt;
  }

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
  StringRef label() const override { return "AssemblyRead"; }
  bool isAllowed(const Settings &) const override { return true; }

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    std::vector<MachineInstr *> Statements;
    for (MachineBasicBlock &MBB : At.MF)
      for (MachineInstr &MI : MBB)
        if (MI.isInlineAsm() && !readStatement(MI)->undeclaredBy(MI).empty() &&
            whyOpaque(MI).empty())
          Statements.push_back(&MI);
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
