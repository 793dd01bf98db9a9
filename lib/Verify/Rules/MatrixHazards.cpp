//===- MatrixHazards.cpp - What follows a matrix instruction --------------===//
//
// LLVM counts each instruction as one wait state. But a matrix instruction
// cannot issue while another holds the unit, nor can some vector instructions,
// and hand-written kernels rely on that. After a 4-pass MFMA, whose result
// takes 7 wait states on gfx942:
//
//                          counted   at least
//   v_mfma v[8:11], ...
//   v_mfma v[12:15], ...      0         3
//   v_mfma v[12:15], ...      1         7
//   v_fma_f32 v20, v8, ...    2         8      close, but not wrong
//
// gfx1250 counts vector instructions instead. Its table has the distances of
// the A0 stepping, and later ones need only as many as the WMMA has slots.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/Paths.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/bit.h"

using namespace llvm;

namespace coexec::verify {
namespace {

struct Need {
  unsigned Padded = 0;          ///< What a compiler should leave.
  unsigned Certain = 0;         ///< Anything less is known to be wrong.
  unsigned OnFirstStepping = 0; ///< The same for gfx1250's A0.
};

Need certainly(unsigned States) { return {States, States, States}; }
Need asPrecaution(unsigned States) { return {States, 0, 0}; }

/// On CDNA 3 and later, f32 and f64 products do not run on the matrix core.
bool runsOnMatrixCore(const FinalInstruction &I) {
  return I.Shape->Hazards.AccumulatorOverwritten != 0;
}

Need needOfAccumulator(const Gpu &G, const FinalInstruction &First,
                       const FinalInstruction &Second, bool SameRegisters) {
  const MatrixHazards &Table = First.Shape->Hazards;
  if (SameRegisters && First.Opcode == Second.Opcode)
    return certainly(Table.ResultToSameAccumulator);
  if (G.Isa != Family::Cdna || !Second.Shape)
    return certainly(Table.ResultToOtherAccumulator);
  const bool IsCdna2 = G.Name == "gfx90a";
  if ((IsCdna2 && SameRegisters) ||
      (!runsOnMatrixCore(First) && runsOnMatrixCore(Second)))
    return asPrecaution(Table.ResultToOtherAccumulator);
  const bool IntoDouble =
      IsCdna2 && Second.has(DoublePrecision) && !First.has(DoublePrecision);
  return certainly(Table.ResultToOtherAccumulator + (IntoDouble ? 1 : 0));
}

/// \p Earlier and \p Later are overlapping operands of the two instructions.
Need needOf(const Gpu &G, const FinalInstruction &First,
            const RegisterUse &Earlier, const FinalInstruction &Second,
            const RegisterUse &Later) {
  const MatrixHazards &Table = First.Shape->Hazards;
  if (Second.Runs == Pipeline::Matrix) {
    if (!Earlier.writes() || Later.writes())
      return {};
    if (Later.As != RegisterUse::Accumulator)
      return certainly(std::max<unsigned>(Table.ResultToFactor, 1));
    return needOfAccumulator(G, First, Second, Earlier.Regs == Later.Regs);
  }
  const bool IsAccess = Second.isVectorAccess();
  if (!(Second.Runs == Pipeline::Vector ||
        (IsAccess && G.HasHazardsIntoAccesses)))
    return {};
  // The ISA guides have no rule for a load's result, which comes much later.
  const auto Overwritten = IsAccess ? asPrecaution : certainly;
  if (Earlier.writes())
    return Later.writes() ? Overwritten(Table.ResultToVector)
                          : certainly(IsAccess ? Table.ResultToMemory
                                               : Table.ResultToVector);
  if (!Later.writes())
    return {};
  if (Earlier.As == RegisterUse::Accumulator)
    return Overwritten(Table.AccumulatorOverwritten);
  const bool IsScale = Earlier.Field == BankField::None;
  return IsScale ? Need{Table.FactorOverwritten, 0, Table.FactorOverwritten}
                 : certainly(Table.FactorOverwritten);
}

Need needOf(const Gpu &G, const FinalInstruction &First,
            const FinalInstruction &Second) {
  Need Most;
  for (const RegisterUse &Later : Second.Operands) {
    if (!Later.Regs.isVector())
      continue;
    for (const RegisterUse &Earlier : First.Operands) {
      if (!Earlier.Regs.overlaps(Later.Regs))
        continue;
      const Need This = needOf(G, First, Earlier, Second, Later);
      Most = {std::max(Most.Padded, This.Padded),
              std::max(Most.Certain, This.Certain),
              std::max(Most.OnFirstStepping, This.OnFirstStepping)};
    }
  }
  return Most;
}

/// The wait states that pass before the next matrix instruction can issue.
unsigned shadowOf(const Gpu &G, const MatrixTiming &Shape) {
  const Window &Slots = Shape.Slots;
  if (G.Isa == Family::Cdna)
    return Slots.Occupancy - 1;
  return popcount(Slots.VectorSlots & ((uint64_t{1} << Slots.Occupancy) - 1));
}

/// The wait states between a matrix instruction and the next one of a path.
struct Distance {
  unsigned Counted = 0; ///< As LLVM counts them.
  unsigned Elapsed = 0; ///< With the stalls that are certain.
  /// The least Elapsed at which each kind of instruction can issue.
  unsigned MatrixFrom = 0;
  unsigned VectorFrom = 0;
  unsigned PackedFrom = 0;

  /// Call once Elapsed includes the matrix instruction itself.
  void openWindow(const Gpu &G, const MatrixTiming &Shape) {
    MatrixFrom = Elapsed + shadowOf(G, Shape);
    if (G.HasVectorOnlyWaitStates)
      return;
    VectorFrom = Elapsed + countr_zero(Shape.Slots.VectorSlots) - 1;
    PackedFrom = Elapsed + Shape.Slots.PackedFrom - 1;
  }

  void stallFor(const FinalInstruction &I) {
    if (I.Runs == Pipeline::Vector)
      Elapsed =
          std::max({Elapsed, VectorFrom, I.has(PackedMath) ? PackedFrom : 0});
    else if (I.Shape)
      Elapsed = std::max(Elapsed, MatrixFrom);
  }

  void issue(const Gpu &G, const FinalInstruction &I) {
    unsigned States = I.isValu() ? 1 : 0;
    if (!G.HasVectorOnlyWaitStates)
      States = I.waitStates();
    stallFor(I);
    Counted += States;
    Elapsed += States;
    if (I.Shape)
      openWindow(G, *I.Shape);
  }

  bool covers(const Distance &Other) const {
    return Counted <= Other.Counted && Elapsed <= Other.Elapsed &&
           MatrixFrom <= Other.MatrixFrom && VectorFrom <= Other.VectorFrom &&
           PackedFrom <= Other.PackedFrom;
  }
};

Severity severityOf(const Gpu &G, const Need &Needed, unsigned Elapsed) {
  if (Elapsed < Needed.Certain)
    return Severity::Wrong;
  return Elapsed < Needed.OnFirstStepping ? onFirstStepping(G)
                                          : Severity::Close;
}

void followProduct(const FinalCode &Code, unsigned Product, Findings &Found) {
  const Gpu &G = *Code.Target;
  const FinalInstruction &First = Code[Product];
  const MatrixHazards &Table = First.Shape->Hazards;
  const unsigned Reach =
      1 + std::max({Table.ResultToVector, Table.ResultToMemory,
                    Table.ResultToFactor, Table.ResultToOtherAccumulator});
  const unsigned Shadow = shadowOf(G, *First.Shape);
  Distance Start;
  Start.openWindow(G, *First.Shape);
  followPathsAfter(Code, Product, Start, [&](unsigned Index, Distance &D) {
    const FinalInstruction &I = Code[Index];
    Need Needed = needOf(G, First, I);
    // The other function may start by using any of the registers.
    if (I.has(Call, JumpsToRegister) && I.Target == FinalInstruction::NoTarget)
      Needed = asPrecaution(Reach - 1);
    if (G.Isa == Family::Gfx125)
      Needed.Certain = std::min(Needed.Certain, Shadow + (I.Shape ? 1 : 0));
    if (G.Isa == Family::Cdna)
      D.stallFor(I);
    if (D.Counted < Needed.Padded)
      Found.add(tooClose(Rule::MatrixHazard, severityOf(G, Needed, D.Elapsed),
                         Index, Product, Needed.Padded - D.Counted, ""));
    D.issue(G, I);
    return D.Counted < Reach && !I.has(Call);
  });
}

} // namespace

void checkMatrixHazards(const FinalCode &Code, Findings &Found) {
  for (const auto &[Index, I] : enumerate(Code.Instructions))
    if (I.Shape)
      followProduct(Code, Index, Found);
}

} // namespace coexec::verify
