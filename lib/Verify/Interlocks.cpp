//===- Interlocks.cpp - Waits that gfx12 can leave to software ------------===//
//
// In expert mode, an LDS or memory instruction no longer waits for earlier
// vector instructions (va_vdst), and nothing waits for it to read its VGPRs
// (vm_vsrc). In multi-group replay mode, an access may be run again until its
// address is translated (xcnt), so its sources must stay as they are. A kernel
// turns on each mode with s_setreg, and the rules hold only where it has.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/InFlight.h"
#include "coexec/Verify/Paths.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::verify {
namespace {

struct ModeBit {
  unsigned Register;
  unsigned Bit;
};
constexpr ModeBit ExpertMode{26, 1};
constexpr ModeBit MultiGroupReplay{ModeRegister, 25};

/// What \p I sets the bit to, if anything. A value from an SGPR counts as 0.
std::optional<bool> valueWritten(const FinalInstruction &I, ModeBit Mode) {
  const unsigned Offset = I.Immediate >> 6 & 31;
  const unsigned Width = (I.Immediate >> 11 & 31) + 1;
  if (!I.has(SetsHardwareRegister) || I.hardwareRegister() != Mode.Register ||
      Mode.Bit < Offset || Mode.Bit >= Offset + Width)
    return std::nullopt;
  return (I.Literal >> (Mode.Bit - Offset) & 1) != 0;
}

/// The instructions that some path runs with the bit set.
BitVector findExtent(const FinalCode &Code, ModeBit Mode) {
  BitVector Inside(Code.size());
  for (const auto &[Setter, I] : enumerate(Code.Instructions))
    if (valueWritten(I, Mode) == true)
      followPathsAfter(Code, Setter, Reached(), [&](unsigned Index, Reached) {
        Inside.set(Index);
        return !valueWritten(Code[Index], Mode).has_value();
      });
  return Inside;
}

/// An access has read its sources once a wait on \p Release says so, or once it
/// or a later access of the same stream is complete.
class SourcesHeld {
public:
  SourcesHeld(const Gpu &G, const FinalInstruction &Access,
              HardwareCounter Release)
      : G(&G), Held(G, Access, Release) {
    for (const HardwareCounter Counter : CompletionCounters)
      if (Access.Streams[Counter] != NotCounted)
        Proofs[Counter] = InFlight(G, Access, Counter);
  }

  const InFlight &held() const { return Held; }

  bool finishesAt(const FinalInstruction &I) {
    bool Done = Held.finishesAt(I);
    for (const HardwareCounter Counter : CompletionCounters) {
      Done |= Proofs[Counter].finishesAt(I);
      if (!Proofs[Counter].isTracked() && Held.isInOrderWith(I))
        Proofs[Counter] = InFlight(*G, I, Counter);
    }
    return Done;
  }

  bool covers(const SourcesHeld &Other) const {
    return Held.covers(Other.Held) &&
           all_of(CompletionCounters, [&](HardwareCounter Counter) {
             return !Proofs[Counter].isTracked() ||
                    (Other.Proofs[Counter].isTracked() &&
                     Proofs[Counter].covers(Other.Proofs[Counter]));
           });
  }

private:
  const Gpu *G;
  InFlight Held;
  std::array<InFlight, std::size(CompletionCounters)> Proofs;
};

bool overwritesSource(const FinalInstruction &Earlier,
                      const FinalInstruction &Later, bool OnlyVgprs) {
  return any_of(Later.Operands, [&](const RegisterUse &Use) {
    return Use.writes() && (!OnlyVgprs || Use.Regs.isVector()) &&
           Earlier.reads(Use.Regs);
  });
}

bool usesVectorResult(const FinalInstruction &Earlier,
                      const FinalInstruction &Later) {
  return any_of(Later.Operands, [&](const RegisterUse &Use) {
    return Use.Regs.isVector() && Earlier.writes(Use.Regs);
  });
}

void report(const FinalCode &Code, unsigned Index, unsigned Cause,
            StringRef What, const InFlight &Pending, Findings &Found) {
  Found.add({Rule::Wait, Severity::Wrong, Index, Cause,
             formatv("{0}; it needs a wait for {1}({2})", What,
                     nameOf(*Code.Target, Pending.counter()),
                     Pending.neededCount())});
}

void followVectorWork(const FinalCode &Code, unsigned Valu,
                      const BitVector &Expert, Findings &Found) {
  followPathsAfter(
      Code, Valu, InFlight(*Code.Target, Code[Valu], VaVdst),
      [&](unsigned Index, InFlight &Pending) {
        const FinalInstruction &I = Code[Index];
        if (Pending.finishesAt(I) || !Expert[Index])
          return false;
        if (!I.isVectorAccess())
          return true;
        if (usesVectorResult(Code[Valu], I))
          report(Code, Index, Valu,
                 "uses a register that {0} may not have written yet", Pending,
                 Found);
        else if (overwritesSource(Code[Valu], I, /*OnlyVgprs=*/true))
          report(Code, Index, Valu,
                 "overwrites a register that {0} may not have read yet",
                 Pending, Found);
        return true;
      });
}

void followSources(const FinalCode &Code, unsigned Access,
                   HardwareCounter Release, Findings &Found) {
  const FinalInstruction &Reader = Code[Access];
  const bool ForReplay = Release == XCnt;
  followPathsAfter(
      Code, Access, SourcesHeld(*Code.Target, Reader, Release),
      [&](unsigned Index, SourcesHeld &Pending) {
        const FinalInstruction &I = Code[Index];
        // Scalar and vector accesses are never translated at the same time.
        const bool OtherKind =
            ForReplay && I.Streams[XCnt] != NotCounted && I.Runs != Reader.Runs;
        if (Pending.finishesAt(I) || OtherKind)
          return false;
        if (!overwritesSource(Reader, I, /*OnlyVgprs=*/!ForReplay))
          return true;
        // A later access of the same stream writes after this one has read.
        if (!Pending.held().isInOrderWith(I))
          report(Code, Index, Access,
                 ForReplay
                     ? "overwrites a register that a replay of {0} would need"
                     : "overwrites a register that {0} may not have read yet",
                 Pending.held(), Found);
        return false;
      });
}

bool arrivesAsynchronously(const FinalInstruction &I) {
  return I.Opcode.starts_with("DS_ATOMIC_ASYNC_BARRIER_ARRIVE");
}

/// In any mode, ds_atomic_async_barrier_arrive_b64 must be the only access that
/// has yet to read its VGPRs.
void checkAsyncArrivals(const FinalCode &Code, Findings &Found) {
  if (none_of(Code.Instructions, arrivesAsynchronously))
    return;
  for (const auto &[Access, First] : enumerate(Code.Instructions)) {
    if (First.Streams[VmVsrc] == NotCounted)
      continue;
    followPathsAfter(
        Code, Access, SourcesHeld(*Code.Target, First, VmVsrc),
        [&](unsigned Index, SourcesHeld &Pending) {
          const FinalInstruction &I = Code[Index];
          if (Pending.finishesAt(I))
            return false;
          if (I.Streams[VmVsrc] == NotCounted)
            return true;
          if (arrivesAsynchronously(First) || arrivesAsynchronously(I))
            Found.add({Rule::Wait, Severity::Wrong, Index, Access,
                       "must not share the pipeline with {0}; it needs a wait "
                       "for vm_vsrc(0)"});
          return true;
        });
  }
}

} // namespace

BitVector findExpertMode(const FinalCode &Code) {
  return Code.Target->HasExpertMode ? findExtent(Code, ExpertMode)
                                    : BitVector(Code.size());
}

void checkSoftwareInterlocks(const FinalCode &Code, Findings &Found) {
  const Gpu &G = *Code.Target;
  const BitVector Expert = findExpertMode(Code);
  for (const unsigned Index : Expert.set_bits()) {
    if (Code[Index].Streams[VaVdst] != NotCounted)
      followVectorWork(Code, Index, Expert, Found);
    if (Code[Index].Streams[VmVsrc] != NotCounted)
      followSources(Code, Index, VmVsrc, Found);
  }
  checkAsyncArrivals(Code, Found);
  if (!G.HasAddressCounter)
    return;
  // No source says that prefetches or asynchronous copies are ever replayed.
  const BitVector Replayed = findExtent(Code, MultiGroupReplay);
  for (const unsigned Index : Replayed.set_bits())
    if (const FinalInstruction &I = Code[Index];
        I.Streams[XCnt] != NotCounted && I.Streams[AsyncCnt] == NotCounted &&
        !I.Opcode.contains("PREFETCH"))
      followSources(Code, Index, XCnt, Found);
}

} // namespace coexec::verify
