//===- Interlocks.cpp - Waits that gfx12 can leave to software ------------===//
//
// In expert mode, an LDS or memory instruction no longer waits for earlier
// vector instructions (va_vdst), and nothing waits for it to read its VGPRs
// (vm_vsrc). In multi-group replay mode, an access may be run again until its
// address is translated (xcnt), so its sources must stay as they are. A kernel
// turns on each mode with s_setreg, and the rules hold only where it has. A
// mode that comes from an SGPR of unknown value gives notes, not violations.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/InFlight.h"
#include "coexec/Verify/Paths.h"
#include "coexec/Verify/VectorProgress.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::verify {
namespace {

struct ModeBit {
  unsigned Register;
  unsigned Bit;
  StringRef Name;
};
constexpr ModeBit ExpertMode{26, 1, "expert mode"};
constexpr ModeBit MatrixQueueing{26, 2, "DISABLE_XDL_ARB_STALL"};
constexpr ModeBit MultiGroupReplay{ModeRegister, 25, "multi-group replay"};

/// The constant that the straight code before \p User leaves in \p Sgpr.
std::optional<int64_t> constantIn(const FinalCode &Code, unsigned User,
                                  Registers Sgpr) {
  for (unsigned Index = User; Index != 0 && !Code[Index].has(BranchTarget);) {
    const FinalInstruction &I = Code[--Index];
    if (I.writes(Sgpr) || I.has(Call))
      return I.has(ScalarMove) && I.Operands.front().Regs == Sgpr
                 ? I.constantSource(0)
                 : std::nullopt;
  }
  return std::nullopt;
}

enum class Written : uint8_t { Nothing, Off, On, Unknown };

Written valueWritten(const FinalCode &Code, unsigned Index, ModeBit Mode) {
  const FinalInstruction &I = Code[Index];
  const unsigned Offset = I.immediate() >> 6 & 31;
  const unsigned Width = (I.immediate() >> 11 & 31) + 1;
  if (!I.has(SetsHardwareRegister) || I.hardwareRegister() != Mode.Register ||
      Mode.Bit < Offset || Mode.Bit >= Offset + Width)
    return Written::Nothing;
  const std::optional<int64_t> Value =
      I.Operands.empty() ? I.constantSource(0)
                         : constantIn(Code, Index, I.Operands.front().Regs);
  if (!Value)
    return Written::Unknown;
  return (*Value >> (Mode.Bit - Offset) & 1) != 0 ? Written::On : Written::Off;
}

/// The instructions that some path runs after a write of \p Value to the bit.
BitVector findExtent(const FinalCode &Code, ModeBit Mode, Written Value) {
  BitVector Inside(Code.size());
  for (const unsigned Setter : seq(Code.size()))
    if (valueWritten(Code, Setter, Mode) == Value)
      followPathsAfter(Code, Setter, Reached(), [&](unsigned Index, Reached) {
        Inside.set(Index);
        return valueWritten(Code, Index, Mode) == Written::Nothing;
      });
  return Inside;
}

/// Calls `Check(Extent, Found)` for the code that runs with the bit set, and
/// for the code that may. What it finds in the latter cannot be judged.
void checkInMode(const FinalCode &Code, ModeBit Mode, Findings &Found,
                 function_ref<void(const BitVector &, Findings &)> Check) {
  Check(findExtent(Code, Mode, Written::On), Found);
  Findings Possible;
  Check(findExtent(Code, Mode, Written::Unknown), Possible);
  for (Finding &F : Possible.take()) {
    F.Is = Severity::Unknown;
    F.What += (" if the mode that comes from an SGPR is " + Mode.Name).str();
    Found.add(std::move(F));
  }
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

bool usesVectorResult(const FinalInstruction &Earlier,
                      const FinalInstruction &Later) {
  return any_of(Later.Operands, [&](const RegisterUse &Use) {
    return Use.Regs.isVector() && Earlier.writes(Use.Regs);
  });
}

Finding lacksWait(const FinalCode &Code, unsigned Index, unsigned Cause,
                  StringRef What, HardwareCounter Counter, unsigned Count) {
  return {Rule::Wait, Severity::Wrong, Index, Cause,
          formatv("{0}; it needs a wait for {1}({2})", What,
                  nameOf(*Code.Target, Counter), Count)};
}

void followVectorWork(const FinalCode &Code, unsigned Valu,
                      const BitVector &Expert, Findings &Found) {
  followPathsAfter(
      Code, Valu, VectorProgress(*Code.Target, Code[Valu]),
      [&](unsigned Index, VectorProgress &Pending) {
        const FinalInstruction &I = Code[Index];
        if (Pending.finishesAt(I) || !Expert[Index])
          return false;
        if (!I.isVectorAccess())
          return true;
        const bool OfResult = usesVectorResult(Code[Valu], I);
        if (!OfResult && !I.overwritesSourceOf(Code[Valu], /*OnlyVgprs=*/true))
          return true;
        Finding F = lacksWait(
            Code, Index, Valu,
            OfResult ? "uses a register that {0} may not have written yet"
                     : "overwrites a register that {0} may not have read yet",
            VaVdst, Pending.neededCount());
        Pending.weigh(F, OfResult);
        Found.add(std::move(F));
        return true;
      });
}

/// Whether \p I jumps to the return address of LLVM's calling convention.
bool returns(const FinalInstruction &I) {
  // LLVM's own opcode for a return does not list the address.
  return I.has(JumpsToRegister) && I.Target == FinalInstruction::NoTarget &&
         (I.Operands.empty() ||
          I.reads(Registers::whole(Registers::FirstSgpr + 30, 2)));
}

void followSources(const FinalCode &Code, unsigned Access, Findings &Found) {
  const FinalInstruction &Reader = Code[Access];
  followPathsAfter(
      Code, Access, SourcesHeld(*Code.Target, Reader, VmVsrc),
      [&](unsigned Index, SourcesHeld &Pending) {
        const FinalInstruction &I = Code[Index];
        const auto Report = [&](StringRef What) {
          Found.add(lacksWait(Code, Index, Access, What, VmVsrc,
                              Pending.held().neededCount()));
        };
        if (Pending.finishesAt(I))
          return false;
        if (returns(I))
          Report("returns while {0} may not have read its registers yet");
        if (!I.overwritesSourceOf(Reader, /*OnlyVgprs=*/true))
          return true;
        // A later access of the same stream writes after this one has read.
        if (!Pending.held().isInOrderWith(I))
          Report("overwrites a register that {0} may not have read yet");
        return false;
      });
}

/// An access whose address may not be translated yet.
struct Replayable {
  SourcesHeld Sources;
  SmallVector<unsigned> Later; ///< The accesses that are translated after it.
  /// One of those has overwritten a source of another. LLVM takes that for a
  /// wait, and no source says whether the hardware makes it one.
  bool IsTakenForDone = false;

  bool covers(const Replayable &Other) const {
    return Sources.covers(Other.Sources) &&
           IsTakenForDone <= Other.IsTakenForDone;
  }
};

void followReplay(const FinalCode &Code, unsigned Access, Findings &Found) {
  const FinalInstruction &Reader = Code[Access];
  followPathsAfter(
      Code, Access, Replayable{SourcesHeld(*Code.Target, Reader, XCnt), {}},
      [&](unsigned Index, Replayable &Now) {
        const FinalInstruction &I = Code[Index];
        // Scalar and vector accesses are never translated at the same time.
        const bool OtherKind =
            I.Streams[XCnt] != NotCounted && I.Runs != Reader.Runs;
        if (Now.Sources.finishesAt(I) || OtherKind)
          return false;
        const bool Overwrites =
            I.overwritesSourceOf(Reader, /*OnlyVgprs=*/false);
        if (Now.Sources.held().isInOrderWith(I)) {
          Now.IsTakenForDone |= any_of(Now.Later, [&](unsigned Other) {
            return I.overwritesSourceOf(Code[Other], /*OnlyVgprs=*/true);
          });
          Now.Later.push_back(Index);
        } else if (Overwrites) {
          Finding F =
              lacksWait(Code, Index, Access,
                        "overwrites a register that a replay of {0} would need",
                        XCnt, Now.Sources.held().neededCount());
          if (Now.IsTakenForDone)
            F = {Rule::Replay, Severity::Unknown, Index, Access,
                 F.What + ", unless a load waits for the accesses whose "
                          "sources it overwrites, as LLVM assumes"};
          Found.add(std::move(F));
        }
        return !Overwrites;
      });
}

bool arrivesAsynchronously(const FinalInstruction &I) {
  return I.has(ArrivesInLds) && I.has(Async);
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
  return Code.Target->HasExpertMode ? findExtent(Code, ExpertMode, Written::On)
                                    : BitVector(Code.size());
}

BitVector findMatrixQueueing(const FinalCode &Code) {
  return Code.Target->MatrixQueue != 0
             ? findExtent(Code, MatrixQueueing, Written::On)
             : BitVector(Code.size());
}

void checkSoftwareInterlocks(const FinalCode &Code, Findings &Found) {
  const auto CheckExpert = [&](const BitVector &Expert, Findings &Into) {
    for (const unsigned Index : Expert.set_bits()) {
      if (Code[Index].Streams[VaVdst] != NotCounted)
        followVectorWork(Code, Index, Expert, Into);
      if (Code[Index].Streams[VmVsrc] != NotCounted)
        followSources(Code, Index, Into);
    }
  };
  // No source says that prefetches or asynchronous copies are ever replayed.
  const auto CheckReplay = [&](const BitVector &Replayed, Findings &Into) {
    for (const unsigned Index : Replayed.set_bits())
      if (const FinalInstruction &I = Code[Index];
          I.Streams[XCnt] != NotCounted && I.Streams[AsyncCnt] == NotCounted &&
          !I.has(Prefetch))
        followReplay(Code, Index, Into);
  };
  if (Code.Target->HasExpertMode)
    checkInMode(Code, ExpertMode, Found, CheckExpert);
  if (Code.Target->HasAddressCounter)
    checkInMode(Code, MultiGroupReplay, Found, CheckReplay);
  checkAsyncArrivals(Code, Found);
}

} // namespace coexec::verify
