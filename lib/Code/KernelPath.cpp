//===- KernelPath.cpp - What a wave runs from entry to exit ---------------===//

#include "coexec/Code/KernelPath.h"
#include "coexec/Code/ScalarValues.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;

namespace coexec {
namespace {

using Block = ControlFlow::Block;
using Loop = ControlFlow::Loop;
using BlockSet = SmallPtrSet<const Block *, 4>;

/// Counting trips runs at most so many instructions for one loop, which takes
/// about 50 ms, and four times as many for a function. Past that, a count is
/// not known.
constexpr size_t MaxCounted = 1 << 22;

struct Walked {
  KernelPath Path;
  BlockSet Blocks = {}; ///< Those on the path.
  /// Those on it whose branch is a guess, with matrix work down either way.
  std::vector<const Block *> Guesses = {};
  double MatrixInstructions = 0; ///< In all trips.
};

class KernelWalk {
public:
  /// It guesses the other way at the end of each block in \p Reversed, and adds
  /// the instructions that it runs to \p Executed.
  KernelWalk(const ControlFlow &Flow, const Assumptions &Given,
             const BlockSet &Reversed, size_t &Executed)
      : Flow(Flow), Given(Given), Reversed(Reversed), Executed(Executed),
        Values(*Flow.code().Target), Result{{{}, Given}} {}

  Walked run() {
    std::optional<unsigned> Now =
        goTo(Flow.blocks().empty() ? std::nullopt : std::optional(0U));
    while (Now) {
      const Block &B = Flow.blocks()[*Now];
      if (isFirstTrip()) {
        if (!Result.Blocks.insert(&B).second)
          break; // The loops nest too deep for this one to be known.
        append_range(Result.Path.Instructions, seq(B.Begin, B.End));
      }
      for (const unsigned Index : seq(B.Begin, B.End))
        Values.execute(Flow.code()[Index]);
      Executed += B.End - B.Begin;
      Now = goTo(B.Successors.empty()
                     ? std::nullopt
                     : std::optional(B.Successors[jumps(B) ? 0 : 1]));
    }
    sumUp();
    return std::move(Result);
  }

private:
  enum class Exits : uint8_t { None, AllKnown, SomeUnknown };

  /// One run of a loop, from its entry.
  struct Visit {
    const Loop *Of = nullptr;
    size_t Start = 0; ///< The instructions that had run before it.
    unsigned Trips = 1;
    Exits Passed = Exits::None;
  };

  /// How many of so many times something happened, if that was always known.
  struct Tally {
    double Happened = 0;
    double Times = 0;
    bool IsKnown = true;

    void add(double Count, bool IsCertain) {
      Happened += Count;
      ++Times;
      IsKnown &= IsCertain;
    }
  };

  bool isFirstTrip() const {
    return all_of(Open, [](const Visit &V) { return V.Trips == 1; });
  }

  bool jumps(const Block &B) {
    const unsigned Target = B.Successors.front();
    const unsigned Next = B.Successors.back();
    if (Target == Next)
      return true;
    const verify::FinalInstruction &Branch = Flow.code()[B.End - 1];
    const std::optional<bool> Known = Values.isTaken(Branch);
    const auto Odds = Given.Odds.find(B.End - 1);
    const bool HasOdds = Odds != Given.Odds.end();
    const auto Leaves = [&](const Visit &V) {
      return V.Of->contains(Target) != V.Of->contains(Next);
    };
    for (Visit &V : make_filter_range(Open, Leaves))
      V.Passed = std::max(V.Passed, Known || HasOdds ? Exits::AllKnown
                                                     : Exits::SomeUnknown);
    if (!Open.empty() && Leaves(Open.back())) {
      const bool ExitJumps = Open.back().Of->contains(Next);
      const bool IsOver =
          HasOdds &&
          hasRunItsTrips(Open.back().Trips,
                         ExitJumps ? Odds->second : 1 - Odds->second);
      return Known.value_or(IsOver == ExitJumps);
    }
    // After a guess, a condition may only seem to be known.
    if (!Open.empty())
      Jumps[B.End - 1].add(Known == true ? 1 : 0, Known && !HasGuessedInTrip);
    if (Known || HasOdds)
      return Known ? *Known : Odds->second > 0.5;
    if (const std::optional<bool> WithLanes = jumpsWithActiveLanes(Branch))
      return *WithLanes;
    const ControlFlow::Work &There = Flow.blocks()[Target].Ahead;
    const ControlFlow::Work &Here = Flow.blocks()[Next].Ahead;
    HasGuessedInTrip |= !Open.empty();
    if (isFirstTrip() && std::min(There, Here).MatrixInstructions != 0)
      Result.Guesses.push_back(&B);
    return (There > Here) != Reversed.contains(&B);
  }

  /// Where the walk goes on, given that the wave goes to \p To.
  std::optional<unsigned> goTo(std::optional<unsigned> To) {
    while (!Open.empty()) {
      Visit &V = Open.back();
      if (To == V.Of->Header && isWorthAnotherTrip(V)) {
        ++V.Trips;
        HasGuessedInTrip &= Open.size() > 1;
        return To;
      }
      if (To == V.Of->Header) {
        V.Passed = Exits::SomeUnknown;
        To = skipOtherTrips(*V.Of);
      } else if (To && V.Of->contains(*To)) {
        break;
      }
      Trips[V.Of].add(V.Trips, V.Passed == Exits::AllKnown);
      Open.pop_back();
    }
    const size_t Around = Open.size();
    HasGuessedInTrip &= Around != 0;
    for (const Loop *L = To ? Flow.loopAt(Flow.blocks()[*To].Loop) : nullptr;
         L && L->Depth >= Around; L = Flow.loopAt(L->Parent))
      Open.insert(Open.begin() + Around, {L, Executed});
    return To;
  }

  /// Where the count is not known, a few trips still show the odds of branches.
  bool isWorthAnotherTrip(const Visit &V) const {
    return Executed - V.Start < MaxCounted && Executed < 4 * MaxCounted &&
           (V.Passed == Exits::AllKnown ||
            (V.Trips < NominalTrips && !Trips.contains(V.Of)));
  }

  /// Returns the likeliest block after \p L; empty if the loop is endless.
  std::optional<unsigned> skipOtherTrips(const Loop &L) {
    for (const unsigned Index : Flow.bodyOf(L))
      Values.forget(Flow.code()[Index]);
    const auto Likelihood = [&, Parent = Flow.loopAt(L.Parent)](unsigned To) {
      return std::pair(Parent && Parent->contains(To), Flow.blocks()[To].Ahead);
    };
    std::optional<unsigned> Exit;
    for (const unsigned Own : L.Blocks)
      for (const unsigned To : Flow.blocks()[Own].Successors)
        if (!L.contains(To) && (!Exit || Likelihood(To) > Likelihood(*Exit)))
          Exit = To;
    return Exit;
  }

  void sumUp() {
    Assumptions &Found = Result.Path.Found;
    for (const auto &[L, Count] : Trips)
      if (Count.IsKnown)
        Found.KnownTrips[L] = Count.Happened / Count.Times;
    for (const auto &[Index, Count] : Jumps)
      if (Count.IsKnown)
        Found.Odds.try_emplace(Index, Count.Happened / Count.Times);
    for (const Block &B : Flow.blocks()) {
      double Count = Result.Blocks.contains(&B) ? B.MatrixInstructions : 0;
      for (const Loop *L = Flow.loopAt(B.Loop); L; L = Flow.loopAt(L->Parent))
        Count *= Found.KnownTrips.lookup_or(L, NominalTrips);
      Result.MatrixInstructions += Count;
    }
  }

  const ControlFlow &Flow;
  const Assumptions &Given;
  const BlockSet &Reversed;
  size_t &Executed;
  ScalarValues Values;
  Walked Result;
  SmallVector<Visit> Open; ///< The loops that the walk is in, outermost first.
  bool HasGuessedInTrip = false; ///< Of the outermost one.
  DenseMap<const Loop *, Tally> Trips;
  DenseMap<unsigned, Tally> Jumps; ///< By the index of the branch.
};

} // namespace

/// A guess goes by the work that lies ahead, which misleads where trips differ,
/// and where LLVM's structuriser has made a branch a flag and a later test of
/// it. So while the path misses matrix work, its guesses are tried the other
/// way.
KernelPath findKernelPath(const ControlFlow &Flow, const Assumptions &Given) {
  constexpr size_t MostRetries = 32;
  BlockSet Reversed;
  BlockSet Tried;
  size_t Executed = 0;
  Walked Best = KernelWalk(Flow, Given, Reversed, Executed).run();
  const auto IsMissed = [&](const Block &B) {
    return B.MatrixInstructions != 0 && !Best.Blocks.contains(&B);
  };
  while (Tried.size() < MostRetries && any_of(Flow.blocks(), IsMissed)) {
    const auto Guess = find_if(
        Best.Guesses, [&](const Block *B) { return Tried.insert(B).second; });
    if (Guess == Best.Guesses.end())
      break;
    BlockSet Candidate = Reversed;
    Candidate.insert(*Guess);
    Walked Other = KernelWalk(Flow, Given, Candidate, Executed).run();
    if (Other.MatrixInstructions > Best.MatrixInstructions) {
      Best = std::move(Other);
      Reversed = std::move(Candidate);
    }
  }
  return std::move(Best.Path);
}

} // namespace coexec
