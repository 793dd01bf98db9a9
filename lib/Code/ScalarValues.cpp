//===- ScalarValues.cpp - The constants in scalar registers ---------------===//

#include "coexec/Code/ScalarValues.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace coexec {
namespace {

using verify::FinalInstruction;
using verify::Registers;

ScalarResult compute(OpcodeRef Opcode, uint64_t A, uint64_t B, bool Carry) {
  using enum ScalarFunction;
  const unsigned Bits = Opcode.is(OpcodeTrait::Wide) ? 64 : 32;
  const bool IsSigned = Opcode.is(OpcodeTrait::Signed);
  const auto Fit = [&](uint64_t Value) -> uint64_t {
    return IsSigned ? SignExtend64(Value, Bits) : Value & maxUIntN(Bits);
  };
  // SCC is the carry or the overflow of a sum, or whether any bit is set.
  const auto Sum = [&](uint64_t V) {
    return ScalarResult{Fit(V), Fit(V) != V};
  };
  const auto Mask = [&](uint64_t V) {
    return ScalarResult{Fit(V), Fit(V) != 0};
  };
  A = Fit(A);
  B = Fit(B);
  const bool IsLess =
      IsSigned ? static_cast<int64_t>(A) < static_cast<int64_t>(B) : A < B;
  switch (Opcode->Computes) {
  case Add:
  case AddWithCarry:
    return Sum(A + B + Carry);
  case Subtract:
  case SubtractWithBorrow:
    return Sum(A - B - Carry);
  case Multiply:
    return {Fit(A * B)};
  case Minimum:
  case Maximum: // Generations differ in the SCC of a tie.
    return {IsLess == Opcode.is(Minimum) ? A : B};
  case ShiftLeft:
    return Mask(A << B % Bits);
  case ShiftRight:
    return Mask(IsSigned ? static_cast<int64_t>(A) >> B % Bits : A >> B % Bits);
  case And:
    return Mask(A & B);
  case AndNot:
    return Mask(A & ~B);
  case Or:
    return Mask(A | B);
  case Xor:
    return Mask(A ^ B);
  case Equal:
  case NotEqual:
    return {.Scc = (A == B) == Opcode.is(Equal)};
  case Less:
  case GreaterOrEqual:
    return {.Scc = IsLess == Opcode.is(Less)};
  case LessOrEqual:
  case Greater:
    return {.Scc = (IsLess || A == B) == Opcode.is(LessOrEqual)};
  default:
    return {};
  }
}

} // namespace

ScalarResult evaluateScalar(OpcodeRef Opcode, ScalarValue A, ScalarValue B,
                            std::optional<bool> Scc) {
  using enum ScalarFunction;
  if (ScalarValue &Last = Opcode.is(Move) ? A : B;
      Last && Opcode.is(OpcodeTrait::ShortSource))
    Last = Opcode.is(OpcodeTrait::Signed) ? SignExtend64<16>(*Last)
                                          : *Last & 0xffff;
  if (Opcode.is(Move))
    return {A};
  if (Opcode.is(Select) && Scc)
    return {*Scc ? A : B};
  const std::optional<bool> Carry =
      Opcode.is(AddWithCarry) || Opcode.is(SubtractWithBorrow) ? Scc : false;
  return A && B && Carry ? compute(Opcode, *A, *B, *Carry) : ScalarResult();
}

std::optional<bool> evaluateBranch(OpcodeRef Branch, std::optional<bool> Scc,
                                   ScalarValue Vcc) {
  const bool OnZero = Branch.is(OpcodeTrait::BranchesIfZero);
  if (Branch.is(OpcodeTrait::BranchesOnScc) && Scc)
    return *Scc != OnZero;
  if (Branch.is(OpcodeTrait::BranchesOnVcc) && Vcc)
    return (*Vcc == 0) == OnZero;
  return std::nullopt;
}

ScalarValue ScalarValues::read(Registers Regs) const {
  if (Regs.overlaps(verify::Exec))
    return -1;
  const size_t First = Regs.first() - Registers::FirstSgpr;
  if (Regs.count() > 2 || First + Regs.count() > Known.size())
    return std::nullopt;
  const std::optional<int32_t> Low = Known[First];
  if (!Low || Regs.count() == 1)
    return Low;
  const std::optional<int32_t> High = Known[First + 1];
  return High ? ScalarValue(Make_64(*High, *Low)) : std::nullopt;
}

ScalarValue ScalarValues::sourceOf(const FinalInstruction &I,
                                   unsigned Position) const {
  for (const verify::RegisterUse &Use : I.Operands)
    if (Use.Index == I.Desc->getNumDefs() + Position)
      return read(Use.Regs);
  return I.constantSource(Position);
}

void ScalarValues::execute(const FinalInstruction &I) {
  if (I.InModel.is(ScalarFunction::Unknown))
    forget(I);
  else
    assume(I, evaluateScalar(I.InModel, sourceOf(I, 0), sourceOf(I, 1), Scc));
}

void ScalarValues::assume(const FinalInstruction &I,
                          const ScalarResult &Result) {
  // What a caller reads after a call, the callee has preserved.
  if (I.has(verify::WritesScc, verify::Call))
    Scc = Result.Scc;
  for (const verify::RegisterUse &Use : I.Operands) {
    if (!Use.writes() || Use.Regs.isVector())
      continue;
    const size_t First = Use.Regs.first() - Registers::FirstSgpr;
    for (size_t N = 0; N < Use.Regs.count() && First + N < Known.size(); ++N)
      Known[First + N] = Result.Value && N < 2
                             ? std::optional<int32_t>(*Result.Value >> 32 * N)
                             : std::nullopt;
  }
}

std::optional<bool>
ScalarValues::isTaken(const FinalInstruction &Branch) const {
  return evaluateBranch(
      Branch.InModel, Scc,
      read(Registers::whole(verify::Vcc.first(), IsWave32 ? 1 : 2)));
}

} // namespace coexec
