//===- ScalarValues.cpp - The constants in a wave's scalar registers ------===//

#include "coexec/Code/ScalarValues.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace coexec {
namespace {

using verify::FinalInstruction;
using verify::RegisterUse;

/// An opcode such as S_ADDK_CO_I32, in its parts.
struct ScalarOpcode {
  explicit ScalarOpcode(StringRef Opcode) {
    std::tie(Operation, Condition) = Opcode.drop_front(2).split('_');
    std::tie(Condition, Type) = Condition.rsplit('_');
    if (Type.empty())
      std::swap(Condition, Type);
    HasShortConstant = Operation.consume_back("K");
  }

  StringRef Operation;
  StringRef Condition; ///< Of a comparison, or a qualifier such as CO.
  StringRef Type;
  bool HasShortConstant = false;
};

std::optional<bool> compare(const ScalarOpcode &Op, int64_t A, int64_t B) {
  if (Op.Type == "U32") {
    A = static_cast<uint32_t>(A);
    B = static_cast<uint32_t>(B);
  } else if (Op.Type != "I32" && Op.Type != "U64") {
    return std::nullopt;
  }
  return StringSwitch<std::optional<bool>>(Op.Condition)
      .Case("EQ", A == B)
      .Case("LG", A != B)
      .Case("LT", A < B)
      .Case("LE", A <= B)
      .Case("GT", A > B)
      .Case("GE", A >= B)
      .Default(std::nullopt);
}

std::optional<int64_t> compute(const ScalarOpcode &Op, uint64_t A, uint64_t B) {
  if (Op.Type.starts_with("F") || Op.Condition.contains("EXEC") ||
      Op.Condition.contains("CI"))
    return std::nullopt;
  if (Op.Condition == "NOT1")
    B = ~B;
  return StringSwitch<std::optional<int64_t>>(Op.Operation)
      .Case("ADD", A + B)
      .Case("SUB", A - B)
      .Case("AND", A & B)
      .Case("ANDN2", A & ~B)
      .Case("OR", A | B)
      .Case("XOR", A ^ B)
      .Default(std::nullopt);
}

} // namespace

ScalarValues::Value ScalarValues::read(verify::Registers Regs) const {
  if (Regs.overlaps(verify::Exec))
    return -1;
  const auto Low = Known.find(Regs.first());
  if (Low == Known.end() || Regs.count() > 2)
    return std::nullopt;
  if (Regs.count() == 1)
    return Low->second;
  const auto High = Known.find(Regs.first() + 1);
  if (High == Known.end())
    return std::nullopt;
  return int64_t{High->second} << 32 | static_cast<uint32_t>(Low->second);
}

void ScalarValues::write(verify::Registers Regs, Value New) {
  for (unsigned Word = 0; Word < Regs.count(); ++Word) {
    if (New && Regs.count() <= 2)
      Known[Regs.first() + Word] = static_cast<int32_t>(*New >> (32 * Word));
    else
      Known.erase(Regs.first() + Word);
  }
}

std::array<ScalarValues::Value, 2>
ScalarValues::sourcesOf(const FinalInstruction &I) const {
  const ScalarOpcode Op(I.Opcode);
  std::array<Value, 2> Sources = I.Constants;
  const RegisterUse *Next = I.Operands.begin();
  for (Value &Source : Sources) {
    if (!Source) {
      Next = std::find_if(Next, I.Operands.end(), [](const RegisterUse &Use) {
        return Use.As == RegisterUse::Source;
      });
      if (Next != I.Operands.end())
        Source = read(Next++->Regs);
    } else if (Op.HasShortConstant && Op.Type == "I32") {
      Source = static_cast<int16_t>(*Source);
    } else if (Op.Type.ends_with("32")) {
      Source = static_cast<int32_t>(*Source);
    }
  }
  return Sources;
}

void ScalarValues::execute(const FinalInstruction &I) {
  if (I.has(verify::Call))
    Known.clear();
  Value Result;
  std::optional<bool> NewScc;
  if (I.Runs == verify::Pipeline::Scalar && I.Opcode.starts_with("S_")) {
    const ScalarOpcode Op(I.Opcode);
    const auto [A, B] = sourcesOf(I);
    if (Op.Operation == "MOV" && Op.Condition.empty())
      Result = A;
    else if (Op.Operation == "CSELECT" && Scc)
      Result = *Scc ? A : B;
    else if (Op.Operation == "CMP" && A && B)
      NewScc = compare(Op, *A, *B);
    else if (A && B)
      Result = compute(Op, *A, *B);
    if (Result && Op.Type.starts_with("B"))
      NewScc = *Result != 0;
  }
  if (I.has(verify::WritesScc | verify::Call))
    Scc = NewScc;
  for (const RegisterUse &Use : I.Operands)
    if (Use.writes() && !Use.Regs.isVector())
      write(Use.Regs, Result);
}

std::optional<bool>
ScalarValues::isTaken(const FinalInstruction &Branch) const {
  StringRef Condition = Branch.Opcode;
  if (Condition.consume_front("S_CBRANCH_SCC") && Scc)
    return *Scc == (Condition == "1");
  if (Condition.consume_front("S_CBRANCH_VCC"))
    if (const Value Mask = read(
            verify::Registers::whole(verify::Vcc.first(), IsWave32 ? 1 : 2)))
      return (*Mask == 0) == (Condition == "Z");
  return std::nullopt;
}

} // namespace coexec
