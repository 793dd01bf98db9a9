//===- Baseline.cpp - Synchronises no less than stock's code --------------===//

#include "coexec/Verify/Baseline.h"
#include "coexec/Verify/InFlight.h"
#include "coexec/Verify/Paths.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace coexec::verify {
namespace {

bool isAccess(const FinalInstruction &I) {
  return I.isVectorAccess() || I.Runs == Pipeline::ScalarMemory;
}

bool loadsRegisters(const FinalInstruction &I) {
  return isAccess(I) && !I.has(WritesMemory, FillsLds);
}

bool isPlainGlobalLoad(const AnnotatedCode &Function, unsigned Index) {
  const FinalInstruction &I = Function.Code[Index];
  return I.Runs != Pipeline::Lds && loadsRegisters(I) && !I.has(Flat) &&
         !Function.Origins[Index].IsOrdered;
}

/// A copy reaches LDS by another path than the wave's own accesses.
bool copyRacesWith(const FinalInstruction &Copy,
                   const FinalInstruction &Direct) {
  return Copy.has(CopiesLds) &&
         (Direct.Runs == Pipeline::Lds || Direct.has(Flat)) &&
         (Copy.has(FillsLds) || Direct.has(WritesMemory));
}

bool isSyncPoint(const AnnotatedCode &Function, unsigned Access,
                 unsigned Index) {
  const FinalInstruction &I = Function.Code[Index];
  const Origin &Known = Function.Origins[Index];
  if (Known.Id == 0)
    return false;
  if (I.has(Barrier))
    return !Known.IsLdsOnly || !isPlainGlobalLoad(Function, Access);
  if (Known.IsOrdered && I.has(WritesMemory))
    return true;
  const FinalInstruction &Earlier = Function.Code[Access];
  if (Earlier.Runs == Pipeline::ScalarMemory)
    return I.Runs == Pipeline::Memory && I.has(WritesMemory) &&
           Function.MayOverlap(Access, Index, /*InLds=*/false);
  return (copyRacesWith(Earlier, I) || copyRacesWith(I, Earlier)) &&
         Function.MayOverlap(Access, Index, /*InLds=*/true);
}

struct Flight {
  InFlight Pending;
  unsigned Rounds = 0;

  bool covers(const Flight &Other) const {
    return Rounds == Other.Rounds && Pending.covers(Other.Pending);
  }
};

/// The instructions from which some path leads to one that \p IsGoal.
BitVector findLeadingTo(const FinalCode &Code,
                        function_ref<bool(unsigned)> IsGoal) {
  std::vector<SmallVector<unsigned, 1>> Branches(Code.size());
  SmallVector<unsigned> Open;
  for (const unsigned Index : seq(Code.size())) {
    if (Code[Index].Target < Code.size())
      Branches[Code[Index].Target].push_back(Index);
    if (IsGoal(Index))
      Open.push_back(Index);
  }
  BitVector Leads(Code.size());
  while (!Open.empty()) {
    const unsigned Index = Open.pop_back_val();
    if (Leads[Index])
      continue;
    Leads.set(Index);
    append_range(Open, Branches[Index]);
    if (Index != 0 && Code[Index - 1].FallsThrough)
      Open.push_back(Index - 1);
  }
  return Leads;
}

/// Whether it is a sync point for some access through the vector pipelines.
bool maySynchroniseVectorAccess(const AnnotatedCode &Function, unsigned Index) {
  const FinalInstruction &I = Function.Code[Index];
  return I.has(Barrier, CopiesLds, Flat) || I.Runs == Pipeline::Lds ||
         Function.Origins[Index].IsOrdered;
}

/// Calls `Visit(Access, SyncPoint, Rounds)` with indices into the code.
template <typename Visitor>
void forEachInFlight(const AnnotatedCode &Function, Visitor Visit) {
  const FinalCode &Code = Function.Code;
  // A guarded store may stay in flight to the end, so following each one of a
  // long epilogue would take quadratic time.
  const BitVector MaySynchronise = findLeadingTo(Code, [&](unsigned Index) {
    return maySynchroniseVectorAccess(Function, Index);
  });
  for (const unsigned Access : seq(Code.size())) {
    const Origin &Known = Function.Origins[Access];
    if (Known.Id == 0 || Known.IsConstant || !isAccess(Code[Access]))
      continue;
    const bool CountsRounds = !loadsRegisters(Code[Access]);
    const auto Step = [&](unsigned Index, Flight &Now) {
      if (Now.Pending.finishesAt(Code[Index]) ||
          (Code[Access].isVectorAccess() && !MaySynchronise[Index]))
        return false;
      if (isSyncPoint(Function, Access, Index))
        Visit(Access, Index, Now.Rounds);
      if (CountsRounds && Now.Rounds < Baseline::MaxRounds &&
          (Code[Index].has(Barrier) || Function.Origins[Index].Id == Known.Id))
        ++Now.Rounds;
      return true;
    };
    for (const HardwareCounter Counter : CompletionCounters)
      if (Code[Access].Streams[Counter] != NotCounted)
        followPathsAfter(Code, Access,
                         Flight{{*Code.Target, Code[Access], Counter}}, Step);
  }
}

bool isSameOperation(const FinalInstruction &A, const FinalInstruction &B) {
  return A.Opcode == B.Opcode && A.immediate() == B.immediate();
}

/// Calls `Visit(From, To)` for each path that lacks \p Operation, where a fence
/// could have put it: from a synchronising instruction to an access for an
/// invalidation, and the other way round for a write-back. We may move a plain
/// load up over narrowed barriers, so in stock's code a path to one goes on
/// past barriers.
template <typename Visitor>
void forEachPathWithout(const AnnotatedCode &Function,
                        const FinalInstruction &Operation, bool IsStock,
                        Visitor Visit) {
  const FinalCode &Code = Function.Code;
  const auto Synchronises = [&](unsigned Index) {
    return Code[Index].has(Barrier) || Function.Origins[Index].IsOrdered;
  };
  const auto Matters = [&](unsigned Index) {
    const Origin &Known = Function.Origins[Index];
    return Known.Id != 0 && !Known.IsLdsOnly && !Known.IsConstant &&
           (Synchronises(Index) || Code[Index].Runs == Pipeline::Memory);
  };
  for (const unsigned From : seq(Code.size())) {
    if (!Matters(From) ||
        !(Synchronises(From) ||
          (Operation.has(WritesBack) && Code[From].has(WritesMemory))))
      continue;
    followPathsAfter(Code, From, false, [&](unsigned To, bool &PastBarrier) {
      if (Code[To].has(CacheControl) && isSameOperation(Code[To], Operation))
        return false;
      if (Matters(To) && (Synchronises(From) || Synchronises(To)) &&
          (!PastBarrier || isPlainGlobalLoad(Function, To)))
        Visit(From, To);
      PastBarrier |= Code[To].has(Barrier);
      return IsStock ? !Function.Origins[To].IsOrdered : !Synchronises(To);
    });
  }
}

} // namespace

Baseline::Baseline(const AnnotatedCode &Stock) {
  const auto IdOf = [&](unsigned Index) { return Stock.Origins[Index].Id; };
  forEachInFlight(Stock, [&](unsigned Access, unsigned At, unsigned Rounds) {
    InFlightAt.insert({IdOf(Access), IdOf(At), Rounds});
  });
  for (const FinalInstruction &I : Stock.Code.Instructions) {
    if (!I.has(CacheControl) ||
        any_of(CacheOperations, [&](const FinalInstruction &Known) {
          return isSameOperation(I, Known);
        }))
      continue;
    forEachPathWithout(Stock, I, /*IsStock=*/true,
                       [&](unsigned From, unsigned To) {
                         WithoutCacheOperation.insert(
                             {CacheOperations.size(), IdOf(From), IdOf(To)});
                       });
    CacheOperations.push_back(I);
  }
}

std::vector<Finding> Baseline::compare(const AnnotatedCode &Ours) const {
  const auto IdOf = [&](unsigned Index) { return Ours.Origins[Index].Id; };
  Findings Found;
  forEachInFlight(Ours, [&](unsigned Access, unsigned At, unsigned Rounds) {
    if (!isInFlight(IdOf(Access), IdOf(At), Rounds))
      Found.add({Rule::Synchronisation, Severity::Wrong, At, Access,
                 "can issue while {0} is in flight, which stock's code has "
                 "finished by then"});
  });
  for (const auto &[Kind, Operation] : enumerate(CacheOperations))
    forEachPathWithout(
        Ours, Operation, /*IsStock=*/false, [&](unsigned From, unsigned To) {
          if (!WithoutCacheOperation.contains({Kind, IdOf(From), IdOf(To)}))
            Found.add({Rule::Synchronisation, Severity::Wrong, To, From,
                       "can follow {0} without the " +
                           Operation.Opcode.lower() +
                           " that stock's code has between them"});
        });
  return Found.take();
}

} // namespace coexec::verify
