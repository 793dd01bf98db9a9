//===- OperandChoices.cpp - Operands that one instruction must not get ----===//

#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace coexec::verify {
namespace {

/// The highest VGPR that the wave owns, given what its code names. Empty if
/// AGPRs follow it, or if a callee may need more.
std::optional<Registers> findLastVgpr(const FinalCode &Code) {
  unsigned End = 0;
  for (const FinalInstruction &I : Code.Instructions) {
    for (const RegisterUse &Use : I.Operands)
      if (Use.Regs.isVector())
        End = std::max(End, Use.Regs.first() + Use.Regs.count());
    if (I.has(Call))
      return std::nullopt;
  }
  if (End == 0 || End > Registers::FirstAgpr ||
      End % Code.Target->RegisterGranule != 0)
    return std::nullopt;
  return Registers::whole(End - 1);
}

/// Whether \p I reads \p Last as 32 bits where the unit fetches 64, and so
/// beyond the wave's registers.
bool readsBeyond(const Gpu &G, const FinalInstruction &I, Registers Last) {
  const bool IsWidePair = I.has(Dual) && I.has(DoublePrecision);
  return (G.Isa == Family::Cdna ? I.has(WideShift) : IsWidePair) &&
         any_of(I.Operands, [&](const RegisterUse &Use) {
           return !Use.writes() && Use.Regs == Last;
         });
}

/// A pair that takes several cycles runs its first half before the second has
/// read its sources.
bool overtakesSecondHalf(const FinalInstruction &I) {
  if (!I.has(Dual))
    return false;
  const auto Half = [&](bool Second) {
    return make_filter_range(I.Operands, [=](const RegisterUse &Use) {
      return Use.InSecondHalf == Second && Use.Field < BankField::Result;
    });
  };
  const bool SharesSource = any_of(Half(false), [&](const RegisterUse &X) {
    return any_of(Half(true), [&](const RegisterUse &Y) {
      return X.Field == Y.Field && X.Regs == Y.Regs;
    });
  });
  return (SharesSource || I.has(DoublePrecision)) &&
         any_of(Half(true), [&](const RegisterUse &Y) {
           return Y.Regs.overlaps(I.Operands.front().Regs);
         });
}

/// LLVM calls this MADIntraFwdBug, and keeps the result apart from all sources.
/// It may use the addend's high half where that is undefined, which we cannot
/// see.
bool overwritesOwnSource(const FinalInstruction &I) {
  return I.has(WideMultiplyAdd) &&
         any_of(I.Operands, [&](const RegisterUse &Use) {
           return !Use.writes() && Registers::whole(Use.Regs.first())
                                       .overlaps(I.Operands.front().Regs);
         });
}

void checkModifiers(const FinalInstruction &I, unsigned Index,
                    Findings &Found) {
  const auto Report = [&](Severity Is, StringRef What) {
    Found.add({Rule::Operand, Is, Index, std::nullopt, What.str()});
  };
  if (I.has(HasFaultySelectors))
    Report(Severity::Wrong,
           "has an op_sel with which gfx950 may compute the low result from a "
           "stale register, while any wave runs an MFMA");
  constexpr unsigned Forever = 0x8000;
  if (I.has(MaySleepForever) && (I.immediate() & Forever) != 0)
    Report(Severity::Wrong, "sleeps without a limit, which gfx1250 must not");
  if (I.has(IgnoresConstant))
    Report(Severity::Wrong, "reads the low half of its constant, but a bf16 is "
                            "in the high half; it needs op_sel");
  // LLVM 24 makes the pair of 0 and a constant so. Older ones mean the reverse.
  if (I.has(LowResultIgnoresConstant))
    Report(Severity::Unknown,
           "gives its constant to the high result alone, since a bf16 is in "
           "the high half; the low result needs op_sel to get it");
}

} // namespace

void checkOperandChoices(const FinalCode &Code, Findings &Found) {
  const Gpu &G = *Code.Target;
  const std::optional<Registers> Last = findLastVgpr(Code);
  for (const unsigned Index : seq(Code.size())) {
    const auto Report = [&](StringRef What) {
      Found.add(
          {Rule::Hazard, Severity::Wrong, Index, std::nullopt, What.str()});
    };
    if (Last && readsBeyond(G, Code[Index], *Last))
      Report("misreads the wave's last VGPR in a 64-bit operation");
    if (G.Isa == Family::Gfx125 && overtakesSecondHalf(Code[Index]))
      Report("overwrites a source of its second half before that reads it");
    if (G.HasWideMadFault && overwritesOwnSource(Code[Index]))
      Report("has a result that overlaps one of its sources");
    if (G.Isa == Family::Gfx125 && Code[Index].has(JumpsByOffset))
      Report("is unreliable on this GPU; a long branch needs s_set_pc_i64");
    checkModifiers(Code[Index], Index, Found);
  }
}

} // namespace coexec::verify
