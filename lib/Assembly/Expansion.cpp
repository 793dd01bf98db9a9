//===- Expansion.cpp - A statement's text, with its operands --------------===//

#include "coexec/Assembly/Expansion.h"
#include "coexec/LlvmVersions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr StringLiteral Files = "vas";

std::string spell(char File, unsigned First, unsigned Bits) {
  if (Bits > 32)
    return formatv("{0}[{1}:{2}]", File, First, First + Bits / 32 - 1);
  return formatv("{0}{1}{2}", File, First, Bits == 16 ? ".l" : "");
}

/// As AMDGPU's printer does it. The assembler is strict about signs.
std::string spell(int64_t Constant) {
  return Constant >= -16 && Constant <= 64 ? std::to_string(Constant)
                                           : "0x" + utohexstr(Constant);
}

bool isInWord(char C) { return isAlnum(C) || C == '_'; }

/// Whether \p Line has a word such as v7, s[4:5] or acc0.
bool namesGeneralRegister(StringRef Line) {
  while (!(Line = Line.drop_until(isInWord)).empty()) {
    const StringRef Word = Line.take_while(isInWord);
    Line = Line.drop_front(Word.size()).ltrim();
    const StringRef File = Word.rtrim("0123456789");
    if (is_contained({"v", "s", "a", "acc"}, File.lower()) &&
        (File != Word || Line.starts_with("[")))
      return true;
  }
  return false;
}

/// Directives, labels and assignments could do anything, even as they are
/// parsed.
bool startsWithMnemonic(StringRef Line) {
  const StringRef Rest = Line.drop_while(isInWord);
  return isAlpha(Line.front()) && (Rest.empty() || isSpace(Rest.front())) &&
         !Rest.ltrim().starts_with(":") && !Rest.ltrim().starts_with("=");
}

class Expander {
public:
  explicit Expander(const MachineInstr &Asm)
      : Asm(Asm), MRI(Asm.getMF()->getRegInfo()),
        TRI(*MRI.getTargetRegisterInfo()) {
    for (unsigned Index = InlineAsm::MIOp_FirstOperand;
         Index < Asm.getNumOperands() && Asm.getOperand(Index).isImm();
         Index += 1 + flagAt(Index).getNumOperandRegisters())
      Flags.push_back(Index);
  }

  Expected<Expansion> run() {
    SmallVector<StringRef> Lines;
    SplitString(Asm.getOperand(InlineAsm::MIOp_AsmString).getSymbolName(),
                Lines, "\n\r");
    for (StringRef Line : Lines) {
      Line = Line.split(';').first.split("//").first.trim();
      if (Line.empty())
        continue;
      if (!startsWithMnemonic(Line))
        return createStringError("has a label or a directive");
      if (Error E = expand(Line))
        return std::move(E);
    }
    if (!Result.Text.empty() &&
        compat::moduleAssemblyHas(*Asm.getMF()->getFunction().getParent(),
                                  ".macro"))
      return createStringError("may use a macro");
    return std::move(Result);
  }

private:
  InlineAsm::Flag flagAt(unsigned Index) const {
    return InlineAsm::Flag(Asm.getOperand(Index).getImm());
  }

  Error expand(StringRef Line) {
    std::string WithoutRegisters;
    while (true) {
      const StringRef Plain = Line.take_until([](char C) { return C == '$'; });
      Result.Text += Plain;
      WithoutRegisters += Plain;
      Line = Line.drop_front(Plain.size());
      if (!Line.consume_front("$"))
        break;
      const bool IsBraced = Line.consume_front("{");
      unsigned Number = 0;
      if (Line.consumeInteger(10, Number) || Number >= Flags.size())
        return createStringError("has a '$' that names no operand");
      const bool IsDecimal = IsBraced && Line.consume_front(":c");
      if (IsBraced && !Line.consume_front("}"))
        return createStringError("has an operand with a modifier");
      const InlineAsm::Flag Flag = flagAt(Flags[Number]);
      const MachineOperand &MO = Asm.getOperand(Flags[Number] + 1);
      if (Flag.getNumOperandRegisters() != 1 || Flag.isMemKind() ||
          !(MO.isImm() || MO.isReg()))
        return createStringError(
            "has an operand that is neither a register nor a number");
      const std::string Word = MO.isReg()  ? registerFor(MO.getOperandNo())
                               : IsDecimal ? std::to_string(MO.getImm())
                                           : spell(MO.getImm());
      Result.Text += Word;
      WithoutRegisters += MO.isReg() ? " " : Word;
    }
    Result.Text += '\n';
    if (namesGeneralRegister(WithoutRegisters))
      return createStringError("chooses registers itself");
    return Error::success();
  }

  std::string registerFor(unsigned Index) {
    if (const MachineOperand &Use = Asm.getOperand(Index);
        Use.isUse() && Use.isTied())
      Index = Asm.findTiedOperandIdx(Index);
    for (const StandIn &Earlier : Result.StandIns)
      if (Earlier.Operand == Index)
        return Earlier.Spelling;

    const MachineOperand &MO = Asm.getOperand(Index);
    const Register R = MO.getReg();
    const StringRef Name = R.isPhysical()
                               ? TRI.getName(R)
                               : TRI.getRegClassName(MRI.getRegClass(R));
    const bool IsSpecial = R.isPhysical() && spellGeneralRegister(Name).empty();
    // A constraint such as {vcc} names a register that the opcode may need.
    if (unsigned Class = 0;
        IsSpecial && !flagAt(Index - 1).hasRegClassConstraint(Class))
      return Name.lower();
    const char File = IsSpecial                 ? 's'
                      : Name.starts_with("V")   ? 'v'
                      : Name.starts_with("AV_") ? 'v'
                      : Name.starts_with("A")   ? 'a'
                                                : 's';
    const unsigned Bits = MO.getSubReg() != 0
                              ? TRI.getSubRegIdxSize(MO.getSubReg())
                              : TRI.getRegSizeInBits(R, MRI).getFixedValue();
    unsigned &Next = NextFree[Files.find(File)];
    const unsigned First = Bits > 32 ? alignTo(Next, 4) : Next;
    Next = First + divideCeil(Bits, 32);
    Result.StandIns.push_back({spell(File, First, Bits), Index,
                               MO.isUse() || MO.isTied(), MO.isDef()});
    return Result.StandIns.back().Spelling;
  }

  const MachineInstr &Asm;
  const MachineRegisterInfo &MRI;
  const TargetRegisterInfo &TRI;
  SmallVector<unsigned, 8> Flags; ///< The index of the one before each $N.
  std::array<unsigned, Files.size()> NextFree{};
  Expansion Result;
};

} // namespace

Expected<Expansion> expandStatement(const MachineInstr &Asm) {
  return Expander(Asm).run();
}

std::string spellGeneralRegister(StringRef Name) {
  // A tuple's name lists its members, as in VGPR4_VGPR5.
  StringRef Rest = Name.drop_front();
  unsigned First = 0;
  if (!Rest.consume_front("GPR") || Rest.consumeInteger(10, First))
    return "";
  if (Rest == "_HI16")
    return formatv("v{0}.h", First);
  return spell(toLower(Name.front()), First,
               Rest == "_LO16" ? 16 : 32 * Name.count("GPR"));
}

} // namespace coexec
