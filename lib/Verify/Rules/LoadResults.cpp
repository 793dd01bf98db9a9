//===- LoadResults.cpp - No register is used before its load lands --------===//

#include "coexec/Verify/InFlight.h"
#include "coexec/Verify/Paths.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::verify {
namespace {

void followLoad(const FinalCode &Code, unsigned Load, Registers Filled,
                HardwareCounter Counter, Findings &Found) {
  const Gpu &G = *Code.Target;
  // Since gfx12, global loads are counted in order but may write out of order.
  const bool WritesInOrder = !G.HasSplitWaits || Counter == DsCnt;
  // The vector unit may not use the other half of a 16-bit load's register
  // either. LLVM calls this D16Writes32BitVgpr.
  const Registers Whole = Registers::whole(Filled.first(), Filled.count());
  followPathsAfter(
      Code, Load, InFlight(G, Code[Load], Counter),
      [&](unsigned Index, InFlight &Pending) {
        const FinalInstruction &I = Code[Index];
        const unsigned Needed = Pending.neededCount();
        if (Pending.finishesAt(I))
          return false;
        const Registers Pends = I.isValu() ? Whole : Filled;
        const bool Reads = I.reads(Pends);
        if (!Reads && !I.writes(Pends))
          return true;
        // The later load's own walk takes over whatever it fills.
        if (!Reads && WritesInOrder && Pending.isInOrderWith(I) &&
            I.Runs == Code[Load].Runs && !I.has(Flat))
          return true;
        Found.add({Rule::Wait, Severity::Wrong, Index, Load,
                   formatv("{0} a register that {{0} may not have filled yet; "
                           "it needs a wait for {1}({2})",
                           Reads ? "reads" : "overwrites", nameOf(G, Counter),
                           Needed)});
        return false;
      });
}

/// s_barrier_signal_isfirst and s_barrier_leave answer in SCC, as late as a
/// scalar load does. The wait for that barrier proves the answer too.
void followBarrierAnswer(const FinalCode &Code, unsigned Asker,
                         Findings &Found) {
  followPathsAfter(Code, Asker, Reached(), [&](unsigned Index, Reached) {
    const FinalInstruction &I = Code[Index];
    if (I.Waits[KmCnt] == 0 || I.has(AwaitsBarrier))
      return false;
    if (I.has(ReadsScc, WritesScc))
      Found.add({Rule::Wait, Severity::Wrong, Index, Asker,
                 "uses SCC, which {0} may not have written yet; it needs a "
                 "wait for kmcnt(0)"});
    return !I.has(ReadsScc, WritesScc);
  });
}

} // namespace

void checkLoadResults(const FinalCode &Code, Findings &Found) {
  for (const auto &[Index, I] : enumerate(Code.Instructions)) {
    if (I.has(SplitBarrier) && I.has(WritesScc))
      followBarrierAnswer(Code, Index, Found);
    for (const HardwareCounter Counter : CompletionCounters)
      if (I.Streams[Counter] != NotCounted &&
          (Code.HasLds || Counter != DsCnt || !I.has(Flat)))
        for (const RegisterUse &Use : I.Operands)
          if (Use.writes())
            followLoad(Code, Index, Use.Regs, Counter, Found);
  }
}

} // namespace coexec::verify
