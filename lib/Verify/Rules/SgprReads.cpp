//===- SgprReads.cpp - RDNA 4's stale SGPRs -------------------------------===//
//
// Once the vector unit has read a pair of SGPRs, RDNA 4 no longer interlocks
// later writes of them. A read must wait for the write with s_wait_alu:
//
//   v_add_f32 v0, s2, v0
//   s_mov_b32 s2, 1
//   s_wait_alu depctr_sa_sdst(0)
//   s_add_u32 s3, s2, s2
//
// The source is LLVM's AMDGPUWaitSGPRHazards.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/Paths.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace coexec::verify {
namespace {

constexpr Registers Affected{Sgprs.Begin, Vcc.End};

Registers pairOf(Registers Regs) {
  return Registers::whole(Regs.first() & ~1U, 2);
}

/// The instructions that a vector read of \p Pair can precede, or is itself.
BitVector findAfterVectorRead(const FinalCode &Code, Registers Pair) {
  BitVector After(Code.size());
  for (const auto &[Reader, I] : enumerate(Code.Instructions))
    if (I.isValu() && !After[Reader] && I.reads(Pair))
      followPathsFrom(Code, Reader, Reached(), [&](unsigned Index, Reached) {
        const bool IsNew = !After[Index];
        After.set(Index);
        return IsNew;
      });
  return After;
}

bool commitsWrite(const FinalInstruction &I, bool ByValu, Registers Written) {
  if (I.Runs == Pipeline::ScalarMemory || I.Runs == Pipeline::Memory ||
      I.has(Call, AwaitsEverything))
    return true;
  const bool IsVcc = Written.overlaps(Vcc);
  if (I.has(AwaitsAlu)) {
    constexpr unsigned SaSdst = 0x0001;
    constexpr unsigned VaVcc = 0x0002;
    constexpr unsigned VaSdst = 0x0e00;
    return (I.immediate() & (!ByValu ? SaSdst : IsVcc ? VaVcc : VaSdst)) == 0;
  }
  // A scalar read still waits for all of the vector unit's scalar results.
  return ByValu && I.Runs == Pipeline::Scalar &&
         (IsVcc ? I.reads(Vcc) : I.reads(Sgprs) || I.reads(TrapTemporaries));
}

void followWrite(const FinalCode &Code, unsigned Writer, Registers Written,
                 Findings &Found) {
  followPathsAfter(Code, Writer, Reached(), [&](unsigned Index, Reached) {
    const FinalInstruction &I = Code[Index];
    if (commitsWrite(I, Code[Writer].isValu(), Written))
      return false;
    if (!I.reads(Written))
      return !I.writes(Written);
    Found.add({Rule::Hazard, Severity::Wrong, Index, Writer,
               "reads an SGPR that {0} may not have committed; it needs an "
               "s_wait_alu"});
    return false;
  });
}

} // namespace

void checkSgprReadHazards(const FinalCode &Code, Findings &Found) {
  if (Code.Target->Isa != Family::Rdna4)
    return;
  DenseMap<unsigned, BitVector> AfterVectorRead;
  for (const auto &[Index, I] : enumerate(Code.Instructions)) {
    if (!I.isValu() && I.Runs != Pipeline::Scalar)
      continue;
    for (const RegisterUse &Use : I.Operands) {
      if (!Use.writes() || !Use.Regs.overlaps(Affected))
        continue;
      const Registers Pair = pairOf(Use.Regs);
      BitVector &After = AfterVectorRead[Pair.Begin];
      if (After.empty())
        After = findAfterVectorRead(Code, Pair);
      if (After[Index])
        followWrite(Code, Index, Use.Regs, Found);
    }
  }
}

} // namespace coexec::verify
