//===- KernelPath.cpp - What a wave runs from entry to exit ---------------===//

#include "coexec/Code/KernelPath.h"
#include "coexec/Code/ScalarValues.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace coexec {
namespace {

using Block = ControlFlow::Block;
using Loop = ControlFlow::Loop;

class KernelWalk {
public:
  KernelWalk(const ControlFlow &Flow, const BranchOdds &Odds)
      : Flow(Flow), Odds(Odds), Values(*Flow.code().Target) {}

  KernelPath run() {
    BitVector IsOnPath(Flow.blocks().size());
    for (std::optional<unsigned> Now = 0; Now && *Now < IsOnPath.size();) {
      const Block &B = Flow.blocks()[*Now];
      if (Trips <= 1) {
        if (IsOnPath[*Now])
          break; // The loops nest too deep for this one to be known.
        IsOnPath.set(*Now);
        append_range(Path.Instructions, seq(B.Begin, B.End));
      }
      for (const unsigned Index : seq(B.Begin, B.End))
        Values.execute(Flow.code()[Index]);
      Executed += B.End - B.Begin;
      Now = B.Successors.empty() ? std::nullopt : follow(B, successorOf(B));
    }
    return std::move(Path);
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
      return *Known ? Target : Next;
    if (IsExit && HasOdds &&
        hasRunItsTrips(Trips, Given->second, Outermost->contains(Next)))
      return Outermost->contains(Next) ? Target : Next;
    if (const Loop *Own = Flow.loopAt(B.Loop);
        Own && Own->contains(Target) != Own->contains(Next))
      return Own->contains(Target) ? Target : Next;
    if (HasOdds)
      return Given->second > 0.5 ? Target : Next;
    if (const std::optional<bool> Jumps = jumpsWithActiveLanes(Branch))
      return *Jumps ? Target : Next;
    return Flow.blocks()[Target].Ahead > Flow.blocks()[Next].Ahead ? Target
                                                                   : Next;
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
        Path.KnownTrips[Outermost] = Trips;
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
  ScalarValues Values;
  KernelPath Path;
  size_t Executed = 0;
  // The outermost loop that the walk is in.
  const Loop *Outermost =
      Flow.blocks().empty() ? nullptr : outermostLoopOf(Flow.blocks().front());
  unsigned Trips = 1;
  Exits Seen = Exits::None; ///< Those that it has passed.
};

} // namespace

KernelPath findKernelPath(const ControlFlow &Flow, const BranchOdds &Odds) {
  return KernelWalk(Flow, Odds).run();
}

} // namespace coexec
