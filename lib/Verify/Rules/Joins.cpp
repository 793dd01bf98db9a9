//===- Joins.cpp - Nothing for all lanes precedes their return ------------===//
//
// Where divergent paths join, one instruction brings the other lanes back.
// LLVM's allocator sometimes puts a copy, a spill or a reload above it:
//
//         s_and_saveexec_b64 s[6:7], vcc
//         s_cbranch_execz join
//         ...
//   join: v_mov_b32 v3, v2               only some lanes copy
//         s_or_b64 exec, exec, s[6:7]
//         v_add_u32 v4, v3, v3           all lanes read
//
// A join is known by the branch that leads there with no lanes. Without that
// branch, its top cannot be told from the end of the conditional block.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/Paths.h"
#include "coexec/Verify/Verifier.h"

using namespace llvm;

namespace coexec::verify {
namespace {

/// A branch on whether any lane is left.
struct Fork {
  unsigned Branch;
  unsigned WithLanes;
  unsigned WithoutLanes;
};

std::optional<Fork> forkAt(const FinalCode &Code, unsigned Index) {
  const FinalInstruction &I = Code[Index];
  if (I.Target == FinalInstruction::NoTarget)
    return std::nullopt;
  if (I.has(JumpsWithoutLanes))
    return Fork{Index, Index + 1, I.Target};
  if (I.has(JumpsWithLanes))
    return Fork{Index, I.Target, Index + 1};
  return std::nullopt;
}

bool entersWholeWave(const FinalInstruction &I) {
  return I.has(SavesExec) && I.constantSource(0) == -1;
}

/// Whether \p I is of the kinds that an allocator adds.
bool onlyMoves(const FinalInstruction &I) {
  return I.has(AccessesStack, VectorMove);
}

auto vectorOperands(const FinalInstruction &I, bool Written) {
  return make_filter_range(I.Operands, [=](const RegisterUse &Use) {
    return Use.Regs.isVector() && Use.writes() == Written;
  });
}

/// The instructions of a join that obey EXEC and precede its restore.
struct Top {
  SmallVector<unsigned> Work;
  unsigned Restore = 0;
};

std::optional<Top> findTop(const FinalCode &Code, unsigned First) {
  Top Found;
  bool InWholeWave = false;
  for (const unsigned Index : seq(First, Code.size())) {
    const FinalInstruction &I = Code[Index];
    if (I.isBranch() || I.has(Call) || I.Runs == Pipeline::Assembly ||
        (Index != First && I.has(BranchTarget)))
      break;
    if (!I.writes(Exec)) {
      if (!InWholeWave && (I.isValu() || I.isVectorAccess()) &&
          !I.has(ReadsLane, WritesLane, Nop))
        Found.Work.push_back(Index);
    } else if (InWholeWave || entersWholeWave(I)) {
      InWholeWave = !InWholeWave;
    } else {
      Found.Restore = Index;
      return I.has(BringsLanesBack) ? std::optional(Found) : std::nullopt;
    }
  }
  return std::nullopt;
}

bool isReadAfter(const FinalCode &Code, unsigned Restore, Registers Regs) {
  bool IsRead = false;
  for (const unsigned Register : seq(Regs.first(), Regs.first() + Regs.count()))
    followPathsAfter(Code, Restore, Reached(), [&](unsigned Index, Reached) {
      IsRead |= Code[Index].reads(Registers::whole(Register));
      return !IsRead && !Code[Index].writes(Registers::whole(Register));
    });
  return IsRead;
}

bool outlivesRestore(const FinalCode &Code, const FinalInstruction &I,
                     unsigned Restore) {
  return (I.has(AccessesStack) && I.has(WritesMemory)) ||
         any_of(vectorOperands(I, /*Written=*/true),
                [&](const RegisterUse &Use) {
                  return isReadAfter(Code, Restore, Use.Regs);
                });
}

/// Whether the lanes that left before \p Branch may hold in \p Regs what later
/// code wants: a value that was saved or copied, and so may be the one that is
/// moved back, or one that nothing has used yet.
bool mayBeSetAlready(const FinalCode &Code, unsigned Branch, Registers Regs) {
  bool IsUsed = false;
  for (const FinalInstruction &I :
       reverse(ArrayRef(Code.Instructions).take_front(Branch))) {
    if (onlyMoves(I) && (I.reads(Regs) || I.writes(Regs)))
      return true;
    if (I.writes(Regs))
      return !IsUsed;
    IsUsed |= I.reads(Regs);
  }
  return false;
}

/// Whether \p Regs get a value between the fork and the join, in which case the
/// other lanes may have none to move.
bool isSetOnTheWay(const FinalCode &Code, const Fork &F, Registers Regs) {
  bool IsSet = false;
  followPathsFrom(Code, F.WithLanes, Reached(), [&](unsigned Index, Reached) {
    if (Index == F.WithoutLanes)
      return false;
    IsSet |= Code[Index].writes(Regs);
    return !IsSet;
  });
  return IsSet;
}

/// Whether no lane ever runs the instruction at \p First, as at a loop's exit.
bool isNeverReachedWithLanes(const FinalCode &Code, unsigned First) {
  return all_of(seq(Code.size()), [&](unsigned Index) {
    const FinalInstruction &I = Code[Index];
    if (I.Target != First && !(I.FallsThrough && Index + 1 == First))
      return true;
    const std::optional<Fork> F = forkAt(Code, Index);
    return F && F->WithLanes != First;
  });
}

bool isSurelyWrong(const FinalCode &Code, const Fork &F,
                   const FinalInstruction &I) {
  const auto IsSetAlready = [&](const RegisterUse &Use) {
    return mayBeSetAlready(Code, F.Branch, Use.Regs);
  };
  const auto IsSetOnTheWay = [&](const RegisterUse &Use) {
    return isSetOnTheWay(Code, F, Use.Regs);
  };
  return none_of(vectorOperands(I, /*Written=*/true), IsSetAlready) &&
         (isNeverReachedWithLanes(Code, F.WithoutLanes) ||
          (onlyMoves(I) &&
           none_of(vectorOperands(I, /*Written=*/false), IsSetOnTheWay)));
}

} // namespace

void checkJoins(const FinalCode &Code, Findings &Found) {
  for (const unsigned Branch : seq(Code.size())) {
    const std::optional<Fork> F = forkAt(Code, Branch);
    const std::optional<Top> T =
        F ? findTop(Code, F->WithoutLanes) : std::nullopt;
    if (!T)
      continue;
    for (const unsigned Index : T->Work) {
      if (!outlivesRestore(Code, Code[Index], T->Restore))
        continue;
      const bool IsWrong = isSurelyWrong(Code, *F, Code[Index]);
      Found.add({Rule::Mask, IsWrong ? Severity::Wrong : Severity::Unknown,
                 Index, T->Restore,
                 std::string("leaves out the lanes that {0} brings back, ") +
                     (IsWrong ? "which need its result too"
                              : "which may need its result too")});
    }
  }
}

} // namespace coexec::verify
