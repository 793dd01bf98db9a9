//===- KernelPath.cpp - What a wave runs from entry to exit ---------------===//

#include "coexec/Code/KernelPath.h"
#include "coexec/Code/ScalarValues.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;

namespace coexec {
namespace {

using Block = ControlFlow::Block;
using Loop = ControlFlow::Loop;

using BlockSet = SmallPtrSet<const Block *, 4>;

struct Walked {
  KernelPath Path;
  unsigned MatrixInstructions = 0;
  /// Guesses shortly before a known condition led round matrix work.
  SetVector<const Block *> Suspects;
};

class KernelWalk {
public:
  /// It guesses the other way at the end of each block in \p Reversed.
  KernelWalk(const ControlFlow &Flow, const BranchOdds &Odds,
             const BlockSet &Reversed)
      : Flow(Flow), Odds(Odds), Reversed(Reversed),
        Values(*Flow.code().Target) {}

  Walked run() {
    BitVector IsOnPath(Flow.blocks().size());
    for (std::optional<unsigned> Now = 0; Now && *Now < IsOnPath.size();) {
      const Block &B = Flow.blocks()[*Now];
      if (Trips <= 1) {
        if (IsOnPath[*Now])
          break; // The loops nest too deep for this one to be known.
        IsOnPath.set(*Now);
        Result.MatrixInstructions += B.MatrixInstructions;
        append_range(Result.Path.Instructions, seq(B.Begin, B.End));
      }
      for (const unsigned Index : seq(B.Begin, B.End))
        Values.execute(Flow.code()[Index]);
      Executed += B.End - B.Begin;
      Now = B.Successors.empty() ? std::nullopt : follow(B, successorOf(B));
    }
    return std::move(Result);
  }

private:
  enum class Exits : uint8_t { None, AllKnown, SomeUnknown };

  const Loop *parentOf(const Loop &L) const { return Flow.loopAt(L.Parent); }

  const Loop *outermostLoopOf(const Block &B) const {
    const Loop *L = Flow.loopAt(B.Loop);
    while (L && parentOf(*L))
      L = parentOf(*L);
    return L;
  }

  unsigned successorOf(const Block &B) {
    const unsigned Target = B.Successors.front();
    const unsigned Next = B.Successors.back();
    const verify::FinalInstruction &Branch = Flow.code()[B.End - 1];
    if (Target == Next)
      return Next;
    const std::optional<bool> Known = Values.isTaken(Branch);
    const auto Given = Odds.find(B.End - 1);
    const bool HasOdds = Given != Odds.end();
    const bool IsExit =
        Outermost && Outermost->contains(Target) != Outermost->contains(Next);
    if (IsExit)
      Seen = std::max(Seen,
                      Known || HasOdds ? Exits::AllKnown : Exits::SomeUnknown);
    if (Known)
      return decided(B, *Known);
    if (IsExit && HasOdds &&
        hasRunItsTrips(Trips, Given->second, Outermost->contains(Next)))
      return Outermost->contains(Next) ? Target : Next;
    if (const Loop *Own = Flow.loopAt(B.Loop);
        Own && Own->contains(Target) != Own->contains(Next))
      return Own->contains(Target) ? Target : Next;
    if (HasOdds)
      return Given->second > 0.5 ? Target : Next;
    if (const std::optional<bool> Jumps = jumpsWithActiveLanes(Branch))
      return decided(B, *Jumps);
    if (Trips == 1)
      Guesses.push_back(&B);
    const bool TargetHasMore =
        Flow.blocks()[Target].Ahead > Flow.blocks()[Next].Ahead;
    return TargetHasMore != Reversed.contains(&B) ? Target : Next;
  }

  /// The successor of \p B, whose branch is known to jump or not.
  unsigned decided(const Block &B, bool Jumps) {
    constexpr size_t RecentGuesses = 4;
    const unsigned Taken = B.Successors[Jumps ? 0 : 1];
    const unsigned Other = B.Successors[Jumps ? 1 : 0];
    const Loop *Own = Flow.loopAt(B.Loop);
    if (Trips == 1 && (!Own || Own->contains(Taken) == Own->contains(Other)) &&
        Flow.blocks()[Taken].Ahead.MatrixInstructions <
            Flow.blocks()[Other].Ahead.MatrixInstructions)
      Result.Suspects.insert_range(
          reverse(ArrayRef(Guesses).take_back(RecentGuesses)));
    return Taken;
  }

  /// Where the walk goes on, given that the wave goes from \p From to \p To.
  std::optional<unsigned> follow(const Block &From,
                                 std::optional<unsigned> To) {
    for (const Loop *L = Flow.loopAt(From.Loop); L && To; L = parentOf(*L)) {
      if (*To != L->Header)
        continue;
      if (L == Outermost && isCounting()) {
        ++Trips;
        return To;
      }
      To = skipOtherTrips(*L);
    }
    const Loop *Entered = To ? outermostLoopOf(Flow.blocks()[*To]) : nullptr;
    if (Entered != Outermost) {
      if (Seen == Exits::AllKnown)
        Result.Path.KnownTrips[Outermost] = Trips;
      Outermost = Entered;
      Trips = 1;
      Seen = Exits::None;
    }
    return To;
  }

  bool isCounting() const {
    // This bounds the time that counting takes, to about 50 ms.
    constexpr size_t MaxExecuted = 1 << 22;
    return Seen == Exits::AllKnown && Trips < MaxCountedTrips &&
           Executed < MaxExecuted;
  }

  /// Returns the likeliest block after \p L; empty if the loop is endless.
  std::optional<unsigned> skipOtherTrips(const Loop &L) {
    for (const unsigned Index : Flow.bodyOf(L)) {
      verify::FinalInstruction Unknown = Flow.code()[Index];
      Unknown.Runs = verify::Pipeline::Vector;
      Values.execute(Unknown);
    }
    const auto Likelihood = [&](unsigned To) {
      return std::pair(parentOf(L) && parentOf(L)->contains(To),
                       Flow.blocks()[To].Ahead);
    };
    std::optional<unsigned> Exit;
    for (const unsigned Own : L.Blocks)
      for (const unsigned To : Flow.blocks()[Own].Successors)
        if (!L.contains(To) && (!Exit || Likelihood(To) > Likelihood(*Exit)))
          Exit = To;
    return Exit;
  }

  const ControlFlow &Flow;
  const BranchOdds &Odds;
  const BlockSet &Reversed;
  ScalarValues Values;
  Walked Result;
  std::vector<const Block *> Guesses;
  size_t Executed = 0;
  // The outermost loop that the walk is in.
  const Loop *Outermost =
      Flow.blocks().empty() ? nullptr : outermostLoopOf(Flow.blocks().front());
  unsigned Trips = 1;
  Exits Seen = Exits::None; ///< Those that it has passed.
};

} // namespace

/// LLVM's structuriser turns an early return into a flag and a later test of
/// it, so that both ways seem to lead to the matrix work. A guess that may have
/// set such a flag is tried the other way too.
KernelPath findKernelPath(const ControlFlow &Flow, const BranchOdds &Odds) {
  constexpr size_t MostRetries = 16;
  BlockSet Reversed;
  BlockSet Tried;
  Walked Best = KernelWalk(Flow, Odds, Reversed).run();
  while (Tried.size() < MostRetries) {
    const auto *Suspect = find_if(
        Best.Suspects, [&](const Block *B) { return Tried.insert(B).second; });
    if (Suspect == Best.Suspects.end())
      break;
    BlockSet Candidate = Reversed;
    Candidate.insert(*Suspect);
    Walked Other = KernelWalk(Flow, Odds, Candidate).run();
    if (Other.MatrixInstructions > Best.MatrixInstructions) {
      Best = std::move(Other);
      Reversed = std::move(Candidate);
    }
  }
  return std::move(Best.Path);
}

} // namespace coexec
