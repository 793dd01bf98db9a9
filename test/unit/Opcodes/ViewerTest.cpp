//===- ViewerTest.cpp - The verifier's view against LLVM's printer --------===//
//
// LLVM does not export which bank selector or modifier an operand is, but its
// printer shows both. These tests ask it about every opcode of gfx1250.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/Viewer.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Object/McTarget.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/Support/FormatVariadic.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace llvm;

namespace {

class Gfx1250View : public testing::Test {
protected:
  Gfx1250View()
      : Analysis(Mc.Target->createMCInstrAnalysis(Mc.Opcodes.get())),
        Printer(Mc.Target->createMCInstPrinter(Mc.Triple, 0, *Mc.Syntax,
                                               *Mc.Opcodes, *Mc.Registers)) {
    Printer->setMCInstrAnalysis(Analysis.get());
  }

  /// The encoded opcodes whose names have \p Part.
  std::vector<unsigned> opcodesWith(StringRef Part) const {
    std::vector<unsigned> Found;
    for (unsigned Opcode = 0; Opcode < Mc.Opcodes->getNumOpcodes(); ++Opcode)
      if (const StringRef Name = Mc.Opcodes->getName(Opcode);
          Name.contains(Part) && !Mc.Opcodes->get(Opcode).isPseudo() &&
          (Name.ends_with("_gfx1250") || Name.ends_with("_gfx12")))
        Found.push_back(Opcode);
    return Found;
  }

  /// Gives each operand that can hold VGPRs some of its own, from v0 on.
  MCInst withVgprs(unsigned Opcode) {
    const MCInstrDesc &Desc = Mc.Opcodes->get(Opcode);
    MCInst Inst;
    Inst.setOpcode(Opcode);
    for (const auto [Index, Info] : enumerate(Desc.operands())) {
      if (const int Tied = Desc.getOperandConstraint(Index, MCOI::TIED_TO);
          Tied >= 0) {
        Inst.addOperand(MCOperand(Inst.getOperand(Tied)));
      } else if (Info.RegClass < 0) {
        Inst.addOperand(MCOperand::createImm(0));
      } else {
        const unsigned Mode =
            Mc.Subtarget->getHwMode(MCSubtargetInfo::HwMode_RegInfo);
        const MCRegisterClass &Class =
            Mc.Registers->getRegClass(Mc.Opcodes->getOpRegClassID(Info, Mode));
        const auto *Own = find_if(Class, [&, First = 16 * Index](MCPhysReg R) {
          const std::optional<verify::Registers> Regs = View.registersOf(R);
          return Regs && Regs->first() == First % 256;
        });
        Inst.addOperand(
            MCOperand::createReg(Own == Class.end() ? *Class.begin() : *Own));
      }
    }
    return Inst;
  }

  std::string print(const MCInst &Inst) {
    std::string Text;
    raw_string_ostream OS(Text);
    Printer->printInst(&Inst, 0, "", *Mc.Subtarget, OS);
    return Text;
  }

  void selectBanks(unsigned Selectors) {
    MCInst Switch;
    Switch.setOpcode(SwitchOpcode);
    Switch.addOperand(MCOperand::createImm(Selectors));
    compat::updateState(*Analysis, Switch, *Mc.Subtarget, 0);
  }

  McTarget Mc{"gfx1250", ""};
  verify::Viewer View{*findGpu("gfx1250"), *Mc.Opcodes, *Mc.Registers};
  std::unique_ptr<MCInstrAnalysis> Analysis;
  std::unique_ptr<MCInstPrinter> Printer;
  unsigned SwitchOpcode = opcodesWith("S_SET_VGPR_MSB").front();
};

TEST_F(Gfx1250View, EachVgprHasThePrintersBankField) {
  unsigned Checked = 0;
  for (const unsigned Opcode : opcodesWith("_")) {
    const StringRef Name = Mc.Opcodes->getName(Opcode);
    // gfx1250 has no graphics instructions, and the printer wants valid DPP
    // controls.
    if (Name.starts_with("IMAGE") || Name.starts_with("EXP") ||
        Name.contains("INTERP") || Name.starts_with("TBUFFER") ||
        Name.contains("_BVH") || Name.contains("16X16X16") ||
        Name.starts_with("DS_PARAM") || Name.starts_with("DS_DIRECT") ||
        Name.starts_with("S_") ||
        (Name.contains("WMMA") && !Name.ends_with("1250")))
      continue;
    const MCInst Inst = withVgprs(Opcode);
    const verify::FinalInstruction I = View.view(Inst);
    for (unsigned Field = 0; Field < 4; ++Field) {
      selectBanks(1U << 2 * Field);
      const std::string Text = print(Inst);
      for (const verify::RegisterUse &Use : I.Operands) {
        // An operand that only stands for the old result is not printed.
        if (!Use.Regs.isVgpr() || (Use.Field == verify::BankField::Result &&
                                   !Use.writes() && Use.Regs.first() != 0))
          continue;
        const unsigned Raised = Use.Regs.first() + 256;
        const bool IsRaised =
            StringRef(Text).contains(formatv("/*v{0}", Raised).str()) ||
            StringRef(Text).contains(formatv("/*v[{0}:", Raised).str());
        const bool ShouldBe =
            any_of(I.Operands, [&](const verify::RegisterUse &Same) {
              return Same.Regs.first() == Use.Regs.first() &&
                     static_cast<unsigned>(Same.Field) == Field;
            });
        EXPECT_EQ(IsRaised, ShouldBe)
            << Name.str() << ":" << Text << " field " << Field;
        ++Checked;
      }
    }
  }
  EXPECT_GT(Checked, 10000U);
}

TEST_F(Gfx1250View, ReuseBitsAreWhereThePrinterFindsThem) {
  unsigned Found = 0;
  for (const unsigned Opcode : opcodesWith("WMMA")) {
    // The scale prefix is decoded as part of its WMMA.
    if (const StringRef Name = Mc.Opcodes->getName(Opcode);
        !Name.ends_with("1250") || Name.contains("_LD_SCALE"))
      continue;
    const MCInst Plain = withVgprs(Opcode);
    for (unsigned Index = 0; Index < Plain.size(); ++Index) {
      MCInst Inst = Plain;
      if (!Inst.getOperand(Index).isImm())
        continue;
      Inst.getOperand(Index).setImm(1);
      const std::string Text = print(Inst);
      const verify::FinalInstruction I = View.view(Inst);
      EXPECT_EQ(I.has(verify::ReusesA), StringRef(Text).contains("a_reuse"))
          << Text;
      EXPECT_EQ(I.has(verify::ReusesB), StringRef(Text).contains("b_reuse"))
          << Text;
      Found += I.has(verify::ReusesA) ? 1 : 0;
    }
  }
  EXPECT_GT(Found, 40U);
}

} // namespace
