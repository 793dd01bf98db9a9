//===- Hazards.cpp - Pairs of instructions that must keep apart -----------===//
//
// One row for each hazard that does not start at a matrix instruction's
// registers. The figures are those of LLVM's GCNHazardRecognizer, which follows
// the ISA guides, with the later corrections that docs/errata.md lists.
//
// Where the hand-written kernels that AMD ships in its aiter library keep a
// shorter distance as a matter of course, only one shorter still is wrong.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/Paths.h"
#include "coexec/Verify/Verifier.h"

using namespace llvm;

namespace coexec::verify {
namespace {

using Inst = const FinalInstruction &;
using Role = RegisterUse::Role;

enum Generation : uint8_t {
  Cdna2 = 1 << 0,
  Cdna3 = 1 << 1, ///< And CDNA 4.
  Rdna3 = 1 << 2, ///< And gfx11-generic.
  Rdna35 = 1 << 3,
  Rdna4 = 1 << 4,
  Gfx125 = 1 << 5,
  Cdna = Cdna2 | Cdna3,
};

Generation generationOf(const Gpu &G) {
  switch (G.Isa) {
  case Family::Cdna:
    return G.Name == "gfx90a" ? Cdna2 : Cdna3;
  case Family::Rdna3:
    return G.HasTransUseHazard ? Rdna3 : Rdna35;
  case Family::Rdna4:
    return Rdna4;
  case Family::Gfx125:
    return Gfx125;
  }
  llvm_unreachable("every family has a generation");
}

// What an instruction adds to the distance between two others.

constexpr unsigned Cleared = 100;

unsigned anyInstruction(Inst I) { return I.waitStates(); }
unsigned vectorInstruction(Inst I) { return I.isValu() ? 1 : 0; }

/// v_nop is discarded too early to count.
unsigned realVectorInstruction(Inst I) { return I.isValu() && !I.has(Nop); }

/// An access waits for all vector results, as s_waitcnt_depctr can.
unsigned vectorUntilDrained(Inst I) {
  return I.isVectorAccess() || I.Waits[VaVdst] == 0 ? Cleared
                                                    : vectorInstruction(I);
}

unsigned sgprWrite(Inst I) {
  constexpr unsigned SaSdstAndVaSdst = 0x0e01;
  if (I.has(AwaitsAlu) && (I.immediate() & SaSdstAndVaSdst) == 0)
    return Cleared;
  const bool Computes = I.isValu() || I.Runs == Pipeline::Scalar;
  return Computes && any_of(I.Operands, [](const RegisterUse &Use) {
           return Use.writes() && !Use.Regs.isVector();
         });
}

// What opens a hazard.

template <Feature Wanted> bool has(Inst I) { return I.has(Wanted); }
bool isPlainValu(Inst I) { return I.Runs == Pipeline::Vector; }
bool isTrans(Inst I) { return I.has(Transcendental); }
bool isValuButDot(Inst I) { return isPlainValu(I) && !I.has(DotProduct); }
bool valuWritesExec(Inst I) { return I.isValu() && I.writes(Exec); }
bool valuWritesSgpr(Inst I) { return I.isValu() && sgprWrite(I) != 0; }
bool saluWritesM0(Inst I) { return I.Runs == Pipeline::Scalar && I.writes(M0); }
bool isDoubleProduct(Inst I) { return I.Shape && I.has(DoublePrecision); }
bool isScaled(Inst I) { return I.Shape && I.has(Scaled); }

bool writesScratchAlias(Inst I) {
  return I.writes(Registers::whole(Registers::FirstSgpr + 102, 2));
}

bool storesWide(Inst I) {
  return I.Runs == Pipeline::Memory &&
         any_of(I.Operands, [](const RegisterUse &Use) {
           return Use.As == Role::StoreData && Use.Regs.count() > 2;
         });
}

bool storesWideWithoutSgprOffset(Inst I) {
  const auto IsOffset = [](const RegisterUse &Use) {
    return Use.As == Role::Source && !Use.Regs.isVector() &&
           Use.Regs.count() == 1;
  };
  return storesWide(I) && !(I.has(Buffer) && any_of(I.Operands, IsOffset));
}

// What it endangers.

/// Whether \p Second reads, in a way that \p Counts, what \p First wrote.
template <typename Predicate>
bool feeds(Inst First, Inst Second, Predicate Counts) {
  return any_of(Second.Operands, [&](const RegisterUse &Use) {
    return !Use.writes() && Counts(Use) && First.writes(Use.Regs);
  });
}

bool feedsVgpr(Inst First, Inst Second) {
  return feeds(First, Second,
               [](const RegisterUse &Use) { return Use.Regs.isVector(); });
}

bool feedsField(Inst First, Inst Second, BankField Field) {
  return feeds(First, Second,
               [&](const RegisterUse &Use) { return Use.Field == Field; });
}

bool feedsSgprAs(Inst First, Inst Second, Role As) {
  return feeds(First, Second, [&](const RegisterUse &Use) {
    return !Use.Regs.isVector() && Use.As == As;
  });
}

bool overwritesResult(Inst First, Inst Second) {
  return any_of(Second.Operands, [&](const RegisterUse &Use) {
    return Use.writes() && Use.Regs.isVector() && First.writes(Use.Regs);
  });
}

bool overwritesData(Inst Store, Inst I) {
  return I.isValu() && any_of(Store.Operands, [&](const RegisterUse &Use) {
           return Use.As == Role::StoreData && I.writes(Use.Regs);
         });
}

bool readsSgprConstant(Inst First, Inst I) {
  const auto IsConstant = [&](const RegisterUse &Use) {
    return !Use.Regs.isVector() && Use.As == Role::Source &&
           !(I.has(TakesMask) && Use.Regs.count() == 2);
  };
  return I.isValu() && feeds(First, I, IsConstant);
}

bool readsMask(Inst First, Inst I) {
  return I.has(TakesMask) && feeds(First, I, [](const RegisterUse &Use) {
           return !Use.Regs.isVector() && Use.Regs != Exec;
         });
}

bool followsDot(Inst Dot, Inst I) {
  if (!isPlainValu(I) && !I.isVectorAccess())
    return false;
  if (I.Opcode != Dot.Opcode)
    return feedsVgpr(Dot, I) || (isPlainValu(I) && overwritesResult(Dot, I));
  return feeds(Dot, I, [](const RegisterUse &Use) {
    return Use.As == Role::Source && Use.Field != BankField::Result;
  });
}

bool runsBesideTrans(Inst Trans, Inst I) {
  return I.isValu() && !isTrans(I) &&
         (feedsVgpr(Trans, I) ||
          I.overwritesSourceOf(Trans, /*OnlyVgprs=*/true));
}

/// Both halves of a dual instruction take one source from VGPRs of one parity.
bool losesInterlock(Inst First, Inst Pair) {
  if (!Pair.has(Dual))
    return false;
  return feeds(First, Pair, [&](const RegisterUse &Use) {
    return Use.Field <= BankField::Source1 &&
           any_of(Pair.Operands, [&](const RegisterUse &Other) {
             return Other.Field == Use.Field && Other.Regs != Use.Regs &&
                    Other.Regs.first() % 2 == Use.Regs.first() % 2;
           });
  });
}

struct Hazard {
  unsigned Generations;
  bool (*Opens)(Inst);
  bool (*Endangers)(Inst First, Inst Second);
  unsigned Padded;  ///< What a compiler should leave.
  unsigned Certain; ///< Anything less is wrong.
  StringRef Why;
  unsigned (*Provides)(Inst) = anyInstruction;
  bool IsOfFirstStepping = false;
};

// clang-format off
constexpr Hazard Table[] = {
  {Cdna, has<SetsHardwareRegister>, [](Inst A, Inst B) {
     return B.has(SetsHardwareRegister, GetsHardwareRegister) &&
            A.hardwareRegister() == B.hardwareRegister(); },
   2, 2, "which sets the same hardware register"},
  {Cdna, saluWritesM0, [](Inst, Inst B) {
     return B.has(ReadsM0Early) && !B.has(FillsLds); },
   1, 1, "which writes M0"},
  {Cdna, saluWritesM0, [](Inst, Inst B) { return B.has(FillsLds); },
   1, 0, "which writes M0"},
  {Cdna, valuWritesSgpr, [](Inst A, Inst B) {
     return feedsSgprAs(A, B, Role::LaneSelect); },
   4, 4, "which writes its lane number"},
  {Cdna, valuWritesSgpr, [](Inst A, Inst B) {
     return B.has(ReadsVccEarly) && A.writes(Vcc); },
   4, 4, "which writes VCC"},
  {Cdna, valuWritesSgpr, [](Inst A, Inst B) {
     return B.Runs == Pipeline::Memory && feedsSgprAs(A, B, Role::Source); },
   5, 5, "which writes one of its SGPRs"},
  {Cdna, valuWritesExec, [](Inst, Inst B) { return B.has(Dpp); },
   5, 5, "which writes EXEC"},
  {Cdna, valuWritesExec, [](Inst, Inst B) { return B.Shape != nullptr; },
   4, 4, "which writes EXEC"},
  {Cdna, isPlainValu, [](Inst A, Inst B) {
     return B.has(Permlane) && feedsVgpr(A, B); },
   2, 2, "whose result it reads across lanes"},
  {Cdna, isPlainValu, [](Inst A, Inst B) {
     return B.has(Dpp) && feedsField(A, B, BankField::Source0); },
   2, 1, "whose result it reads across lanes"},
  {Cdna, isPlainValu, [](Inst A, Inst B) {
     return B.has(Dpp) && feedsVgpr(A, B); },
   2, 0, "whose result it reads"},
  {Cdna, isValuButDot, [](Inst A, Inst B) {
     return B.Shape && !isScaled(B) && feedsVgpr(A, B); },
   2, 2, "whose result it multiplies or accumulates"},
  // Loading the scales takes a slot of its own.
  {Cdna, isValuButDot, [](Inst A, Inst B) {
     return isScaled(B) && feedsVgpr(A, B); },
   2, 1, "whose result it multiplies or accumulates"},
  {Cdna, has<DotProduct>, followsDot, 3, 3, "whose result it uses"},
  {Cdna, isDoubleProduct, [](Inst, Inst B) {
     return B.has(SharesUnitWithProducts); },
   2, 2, "which shares its unit"},
  {Cdna2, storesWideWithoutSgprOffset, overwritesData,
   1, 1, "whose data it overwrites"},

  {Cdna3, storesWideWithoutSgprOffset, overwritesData,
   2, 2, "whose data it overwrites"},
  {Cdna3, storesWide, overwritesData, 1, 1, "whose data it overwrites"},
  {Cdna3, isTrans, [](Inst A, Inst B) {
     return B.isValu() && !isTrans(B) && feedsVgpr(A, B); },
   1, 1, "whose result it reads"},
  {Cdna3, has<PartialResult>, [](Inst A, Inst B) {
     return B.isValu() && feedsVgpr(A, B) && !overwritesResult(A, B); },
   1, 1, "whose partial result it reads"},
  {Cdna3, has<PartialResult>, [](Inst A, Inst B) {
     return B.isValu() && overwritesResult(A, B); },
   1, 0, "whose partial result it completes"},
  // Only the newest LLVM pads this, and no failure has been reported.
  {Cdna3, has<MixesIntoHalf>, [](Inst A, Inst B) {
     return B.isValu() && (feedsVgpr(A, B) || overwritesResult(A, B)); },
   1, 0, "whose 16-bit result it uses"},
  {Cdna3, [](Inst A) { return valuWritesSgpr(A) && !A.has(ReadsLane); },
   readsSgprConstant, 2, 2, "whose SGPR result it reads"},
  {Cdna3, [](Inst A) { return A.has(ReadsLane); },
   readsSgprConstant, 2, 0, "whose SGPR result it reads"},
  // The ISA guide needs nothing before a carry-in, but LLVM pads all the same.
  {Cdna3, valuWritesSgpr, readsMask, 2, 0, "whose mask it reads"},
  {Cdna3, valuWritesExec, [](Inst, Inst B) {
     return B.has(ReadsLane, WritesLane, Permlane); },
   4, 4, "which writes EXEC"},
  {Cdna3, isPlainValu, [](Inst A, Inst B) {
     return B.has(ReadsLane) && feedsVgpr(A, B); },
   1, 1, "whose result it reads a lane of"},

  {Rdna3 | Rdna35 | Rdna4 | Gfx125, valuWritesExec,
   [](Inst, Inst B) { return B.has(Permlane); },
   1, 1, "which writes EXEC", realVectorInstruction},
  // Six vector instructions clear this one, or two transcendentals.
  {Rdna3, isTrans, [](Inst A, Inst B) { return B.isValu() && feedsVgpr(A, B); },
   6, 6, "whose result it reads",
   [](Inst I) { return isTrans(I) ? 3 : vectorUntilDrained(I); }},
  // No distance is published. This one is the longest latency of the unit.
  {Rdna3 | Rdna35, isPlainValu, losesInterlock,
   10, 10, "whose result its pair of sources does not wait for",
   vectorUntilDrained},

  {Gfx125, isTrans, [](Inst A, Inst B) {
     return runsBesideTrans(A, B) && (B.Shape || B.has(DoublePrecision)); },
   1, 1, "whose registers it uses", vectorInstruction},
  // By AMD's StinkyTofu, the B0 stepping holds a plain instruction back itself.
  {Gfx125, isTrans, runsBesideTrans,
   1, 1, "whose registers it uses", vectorInstruction, true},
  {Gfx125, has<PackedPermute>, [](Inst, Inst B) {
     return !B.isValu() || B.has(DoublePrecision) || B.has(PackedPermute); },
   1, 1, "which only a short vector instruction may follow",
   [](Inst) { return 1U; }},
  {Gfx125, writesScratchAlias, [](Inst, Inst B) { return B.reads(ScratchBase); },
   10, 10, "whose result would be forwarded as the scratch base", sgprWrite},
  // Pull request 10208 of ROCm/rocm-systems. LLVM pads only one field of MODE.
  {Gfx125, [](Inst A) { return realVectorInstruction(A) != 0; },
   [](Inst, Inst B) {
     return B.has(SetsHardwareRegister) &&
            B.hardwareRegister() == ModeRegister; },
   2, 2, "which may see the new MODE", vectorInstruction, true},
};
// clang-format on

void follow(const FinalCode &Code, unsigned Opener, const Hazard &H,
            Findings &Found) {
  const Severity Certainly =
      H.IsOfFirstStepping ? onFirstStepping(*Code.Target) : Severity::Wrong;
  followPathsAfter(Code, Opener, 0U, [&](unsigned Index, unsigned &States) {
    const FinalInstruction &I = Code[Index];
    if (H.Endangers(Code[Opener], I))
      Found.add(tooClose(Rule::Hazard,
                         States < H.Certain ? Certainly : Severity::Close,
                         Index, Opener, H.Padded - States, H.Why));
    States += H.Provides(I);
    return States < H.Padded && !I.has(Call);
  });
}

/// On gfx90a, an f64 product hides the vector result just before it from the
/// access just after it.
void checkResultsBehindDoubleProducts(const FinalCode &Code, Findings &Found) {
  for (unsigned Index = 2; Index < Code.size(); ++Index)
    if (isDoubleProduct(Code[Index - 1]) && isPlainValu(Code[Index - 2]) &&
        Code[Index].isVectorAccess() && feedsVgpr(Code[Index - 2], Code[Index]))
      Found.add(tooClose(Rule::Hazard, Severity::Wrong, Index, Index - 2, 1,
                         "whose result it reads"));
}

/// With XNACK, CDNA replays a whole run of adjacent accesses after a fault.
void checkReplayedRuns(const FinalCode &Code, Findings &Found) {
  const Severity Is =
      Code.Replay == Xnack::On ? Severity::Wrong : Severity::Close;
  for (const auto &[Opener, First] : enumerate(Code.Instructions)) {
    if (First.Runs != Pipeline::Memory && First.Runs != Pipeline::ScalarMemory)
      continue;
    // No wait counts further, so no run is replayed from further back.
    const size_t End = std::min<size_t>(Code.size(), Opener + 64);
    for (size_t Index = Opener + 1;
         Index < End && Code[Index].Runs == First.Runs; ++Index)
      if (Code[Index].overwritesSourceOf(First, /*OnlyVgprs=*/false))
        Found.add({Rule::Replay, Is, static_cast<unsigned>(Index), Opener,
                   "overwrites a source of {0}, which XNACK may replay with it",
                   1});
  }
}

} // namespace

void checkHazards(const FinalCode &Code, Findings &Found) {
  const Generation Own = generationOf(*Code.Target);
  for (const Hazard &H : Table)
    if ((H.Generations & Own) != 0)
      for (const auto &[Index, I] : enumerate(Code.Instructions))
        if (H.Opens(I))
          follow(Code, Index, H, Found);
  if (Own == Cdna2)
    checkResultsBehindDoubleProducts(Code, Found);
  if ((Own & Cdna) != 0 && Code.Replay != Xnack::Off)
    checkReplayedRuns(Code, Found);
}

} // namespace coexec::verify
