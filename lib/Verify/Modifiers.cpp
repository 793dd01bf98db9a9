//===- Modifiers.cpp - What a vector instruction's selectors imply --------===//

#include "coexec/Verify/Viewer.h"

using namespace llvm;

namespace coexec::verify {
namespace {

/// A source of a vector instruction.
struct Source {
  const MCOperand *Value;
  std::optional<int64_t> Modifiers;

  /// op_sel: the only result, or the low one, takes the high half.
  bool selectsHigh() const { return (Modifiers.value_or(0) & 4) != 0; }
  /// op_sel_hi: the high result takes the high half. To v_fma_mix it means that
  /// the source has 16 bits.
  bool hasSecondSelector() const { return (Modifiers.value_or(0) & 8) != 0; }
};

SmallVector<Source, 3> sourcesOf(const MCInstrDesc &Desc, const MCInst &Inst) {
  SmallVector<Source, 3> Sources;
  const ArrayRef<MCOperandInfo> Fields = Desc.operands();
  for (unsigned N = Desc.getNumDefs(); N < Inst.size() && N < Fields.size();
       ++N) {
    if (Fields[N].RegClass < 0)
      continue;
    Source &S = Sources.emplace_back(Source{&Inst.getOperand(N), {}});
    // Each source's modifiers come just before it.
    if (N > Desc.getNumDefs() && Fields[N - 1].RegClass < 0 &&
        Inst.getOperand(N - 1).isImm())
      S.Modifiers = Inst.getOperand(N - 1).getImm();
  }
  return Sources;
}

/// The forms that LLVM 24 avoids on gfx950.
bool hasFaultySelectors(ArrayRef<Source> Sources) {
  if (Sources.size() == 3)
    return Sources[1].selectsHigh() || Sources[2].selectsHigh();
  return !Sources[0].selectsHigh() && Sources[1].selectsHigh();
}

/// LLVM gives a floating-point inline constant as its value in the operand's
/// type. A literal with such a value is an expression.
bool isBf16Constant(const MCOperand &Value, bool IsPacked) {
  if (!Value.isImm() || (IsPacked && !isUInt<16>(Value.getImm())))
    return false;
  constexpr uint16_t InverseOfTwoPi = 0x3e22;
  const auto Bits = static_cast<uint16_t>(Value.getImm());
  return Bits == InverseOfTwoPi ||
         is_contained({0x3f00, 0x3f80, 0x4000, 0x4080}, Bits & 0x7fff);
}

void viewBf16Constants(ArrayRef<Source> Sources, FinalInstruction &I) {
  for (const Source &S : Sources) {
    if (!isBf16Constant(*S.Value, I.has(Packed)) || S.selectsHigh() ||
        (I.has(MixedPrecision) && !S.hasSecondSelector()))
      continue;
    I.add(I.has(Packed) && S.hasSecondSelector() ? LowResultIgnoresConstant
                                                 : IgnoresConstant);
  }
}

/// Whether a vector instruction of CDNA 3 moves its result within a register.
bool writesPartialResult(const FinalInstruction &I) {
  if (I.Desc->getNumDefs() == 0 || I.has(WritesWholeResult))
    return false;
  SmallVector<int64_t, 4> Modifiers;
  for (const Source &S : sourcesOf(*I.Desc, I.Inst))
    if (S.Modifiers)
      Modifiers.push_back(*S.Modifiers);
  if (I.has(Sdwa)) {
    // It ends in dst_sel, dst_unused and a selector for each source.
    constexpr int64_t WholeDword = 6;
    return I.Inst.getOperand(I.Desc->getNumOperands() - 2 - Modifiers.size())
               .getImm() != WholeDword;
  }
  // Packed math uses the same bit to pick the halves of its sources.
  if (Modifiers.empty() || I.has(Packed, DotProduct, MixedPrecision))
    return false;
  constexpr int64_t OddByte = 4;
  constexpr int64_t HighHalf = 8;
  return (Modifiers.front() & HighHalf) != 0 || I.has(WritesNibbles) ||
         (I.has(RoundsToByte) && Modifiers.size() > 2 &&
          (Modifiers[2] & OddByte) != 0);
}

} // namespace

void viewModifiers(const Gpu &G, const MCInst &Inst, FinalInstruction &I) {
  if (G.Isa == Family::Cdna)
    I.add(PartialResult, writesPartialResult(I));
  if (G.HasPackedSelectorFault && I.has(PackedF32))
    I.add(HasFaultySelectors, hasFaultySelectors(sourcesOf(*I.Desc, Inst)));
  if (G.HasF32ConstantsForBf16 && I.has(TakesBf16Constant))
    viewBf16Constants(sourcesOf(*I.Desc, Inst), I);
}

} // namespace coexec::verify
