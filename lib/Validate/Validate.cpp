//===- Validate.cpp - Proves that two functions do the same ---------------===//

#include "coexec/Validate/Validate.h"
#include "coexec/Validate/Invariant.h"
#include <deque>
#include <map>
#include <set>

using namespace llvm;

namespace coexec::validate {
namespace {

std::string describe(const Event &E) {
  return (E.Of->Name + " in bb." + Twine(E.InBlock)).str();
}

size_t sizeOf(const Program &P) {
  size_t Size = 0;
  for (const Block &B : P.Blocks)
    Size += B.Code.size() + 1;
  return Size;
}

DenseSet<const BasicBlock *> loopHeadersOf(const Program &P) {
  DenseSet<const BasicBlock *> Headers;
  for (const Block &B : P.Blocks)
    for (const unsigned To : B.Next)
      if (To != NoBlock && P.Blocks[To].Rank <= B.Rank)
        Headers.insert(P.Blocks[To].Origin);
  return Headers;
}

class Prover {
public:
  Prover(const Program &Before, const Program &After, AAResults &AA)
      : Operations(T),
        Source(Before, T, Operations, Loaded, /*IsTarget=*/false),
        Target(After, T, Operations, Loaded, /*IsTarget=*/true), Aliases(AA),
        Budget(RunsOfEachInstruction * (sizeOf(Before) + sizeOf(After))),
        TargetLoops(loopHeadersOf(After)) {}

  std::string run() {
    bool Holds = runFrom(Source.Code.Entry, Target.Code.Entry);
    while (Holds && !Edges.empty() && !isExhausted()) {
      const auto [Rank, Number, Side] = Edges.extract(Edges.begin()).value();
      Holds = follow(Meetings[Number], Side);
    }
    if (isExhausted())
      return "it takes too much work to decide";
    return Holds ? "" : Failure + Source.Failure + Target.Failure;
  }

private:
  /// Keeps the time linear in the function's size.
  static constexpr size_t RunsOfEachInstruction = 256;
  /// A pair of decisions can have so many different lists of pending events.
  static constexpr unsigned MostVariants = 16;

  /// A place where both programs decide on the same condition.
  struct Meeting {
    unsigned InSource, InTarget;
    Invariant Holds;
  };

  bool fail(const Twine &Why) {
    Failure = Why.str();
    return false;
  }

  bool isExhausted() const {
    return T.isExhausted() || Source.Executed + Target.Executed > Budget;
  }

  /// A pending load that reads what \p Load does. The target may have the two
  /// in either order, and nothing tells them apart.
  const Event *findTwin(const Event &Load) const {
    constexpr unsigned FarthestTwin = 256;
    const Effect &Does = *Load.Of->Does;
    if (!Does.NeedsLanes || Does.Writes != 0)
      return nullptr;
    unsigned Distance = 0;
    for (const Event &E : reverse(Pending)) {
      if (E.Tag == Load.Tag && E.Mask == Load.Mask &&
          E.Arguments == Load.Arguments && E.Of->Does->NeedsLanes)
        return &E;
      if (++Distance == FarthestTwin ||
          conflictOf(*E.Of->Does, Does, nullptr) != Conflict::None)
        break;
    }
    return nullptr;
  }

  /// Runs as far as a decision that the target should have too.
  bool runSource(unsigned Start) {
    const auto Note = [&](Event &E) {
      const Event *Twin = findTwin(E);
      for (const auto [N, Result] : enumerate(E.Results))
        Result = Twin ? Twin->Results[N] : T.symbol();
      const unsigned Step = Source.Code.Blocks[E.InBlock].HoldsOneTrip ? 0 : 1;
      E.Trip = Trip + Step;
      Trip += 2 * Step;
      Pending.push_back(E);
      return true;
    };
    while (!isExhausted()) {
      ++Trip;
      const std::optional<Decision> Reached = Source.runFrom(Start, Note);
      if (!Reached)
        break;
      Ahead = *Reached;
      const auto Known = isUnrolled(Ahead.InBlock)
                             ? Operations.evaluate(Ahead.Condition)
                             : std::nullopt;
      if (!Known)
        return true;
      Start = Source.Code.Blocks[Ahead.InBlock].Next[*Known != 0 ? 0 : 1];
    }
    return false;
  }

  /// Whether the source's block is a loop that the target lacks. A wrong guess
  /// can only make the proof fail.
  bool isUnrolled(unsigned Number) const {
    return Number != NoBlock &&
           is_contained(Source.Code.Blocks[Number].Next, Number) &&
           !TargetLoops.contains(Source.Code.Blocks[Number].Origin);
  }

  /// LLVM deletes the last trip's load of what only a further one would use.
  bool mayBeLeftOut(const Event &E) const {
    return E.Of->Does->NeedsLanes && E.Of->Does->Writes == 0 &&
           !Source.Code.CountsAccesses;
  }

  /// Whether \p Ours, which is the source's \p Own, may precede \p Earlier.
  bool mayOvertake(const Event &Ours, const Event &Own, Event &Earlier) {
    const Conflict Found =
        conflictOf(*Earlier.Of->Does, *Own.Of->Does,
                   Earlier.Trip == Own.Trip ? &Aliases : nullptr);
    if (Found == Conflict::None)
      return true;
    if (Found == Conflict::UnlessIsolated) {
      Earlier.MustBeIsolated |= !Ours.Of->Does->IsIsolated;
      return true;
    }
    return areExclusive(Own, Earlier);
  }

  /// Whether the two lie in different arms of a branch. Different lanes are not
  /// enough, since lanes share memory.
  bool areExclusive(const Event &A, const Event &B) {
    return T.Logic.both(T.lanesOf(A.Guard), T.lanesOf(B.Guard)) == Bdds::False;
  }

  bool match(Event &Ours) {
    const Bdd Guard = T.lanesOf(Ours.Guard);
    const auto IsSame = [&](const Event &Theirs) {
      // A vector operand was read in the active lanes alone, but a scalar one
      // counts even if there are none.
      return Theirs.Tag == Ours.Tag && Theirs.Mask == Ours.Mask &&
             (Theirs.Guard == Ours.Guard || Ours.Of->Does->NeedsLanes) &&
             T.refinesAll(Ours.Arguments, Theirs.Arguments,
                          Ours.Of->Does->NeedsLanes ? T.lanesOf(Ours.Mask)
                                                    : Guard);
    };
    auto Own = find_if(Pending, [&](const Event &Theirs) {
      return Theirs.Of->Number == Ours.Of->Number && IsSame(Theirs);
    });
    if (Own == Pending.end())
      Own = find_if(Pending, IsSame);
    if (Own == Pending.end())
      return Ours.Of->Does->IsWait ||
             fail(describe(Ours) +
                  " has operands or lanes that the source does not give it");
    if (Own->MustBeIsolated && !Ours.Of->Does->IsIsolated)
      return fail("a global load changes places with a barrier or store at " +
                  describe(Ours));
    for (auto Earlier = Pending.begin(); Earlier != Own;) {
      if (mayOvertake(Ours, *Own, *Earlier))
        ++Earlier;
      else if (mayBeLeftOut(*Earlier))
        Earlier =
            Pending.erase(Earlier); // If it does come, nothing matches it.
      else
        return fail(describe(Ours) + " passes the source's " +
                    describe(*Earlier) + ", with which it may conflict");
    }
    // A call clobbers other registers in each program, which come last.
    for (const auto [N, Result] : enumerate(Ours.Results))
      Result = N < Own->Results.size() ? Own->Results[N] : T.symbol();
    Pending.erase(Own);
    return true;
  }

  bool runFrom(unsigned InSource, unsigned InTarget) {
    if (!runSource(InSource))
      return false;
    const std::optional<Decision> Ours =
        Target.runFrom(InTarget, [&](Event &E) { return match(E); });
    T.TargetLanes.reset();
    if (!Ours)
      return false;
    const bool Ends = Ours->InBlock == NoBlock;
    if (Ends && Ahead.InBlock != NoBlock)
      return fail("it ends where the source's bb." + Twine(Ahead.InBlock) +
                  " branches");
    if (!Ends &&
        (Ahead.InBlock == NoBlock || Ours->Condition != Ahead.Condition))
      return fail("bb." + Twine(Ours->InBlock) +
                  " branches on another condition than the source");
    if (!Ends)
      return meet(Ours->InBlock);
    return Pending.empty() ||
           fail("the source's " + describe(Pending.front()) + " never happens");
  }

  bool follow(const Meeting &From, unsigned Side) {
    T.Known = Bdds::True;
    const State &Held = From.Holds.state();
    Source.restore(From.InSource, Held.Source);
    Target.restore(From.InTarget, Held.Target);
    Pending = Held.Pending;
    const Block &Deciding = Source.Code.Blocks[From.InSource];
    const Value Holds = Source.conditionOf(Deciding);
    const Bdd Shown = T.lanesOf(Side == 0 ? Holds : T.invert(Holds));
    if (Shown == Bdds::False)
      return true;
    T.Known = Shown;
    return runFrom(Deciding.Next[Side],
                   Target.Code.Blocks[From.InTarget].Next[Side]);
  }

  bool meet(unsigned InTarget) {
    std::vector<uintptr_t> Shape;
    const Event *Last = nullptr;
    for (const Event &E : Pending) {
      const bool StartsTrip = Last && Last->Trip != E.Trip;
      Shape.insert(Shape.end(), {reinterpret_cast<uintptr_t>(E.Of),
                                 E.MustBeIsolated, StartsTrip});
      Last = &E;
    }
    auto &Variants = Numbers[{Ahead.InBlock, InTarget}];
    const auto [Entry, IsNew] =
        Variants.try_emplace(std::move(Shape), Meetings.size());
    if (Variants.size() > MostVariants)
      return fail("the loop of bb." + Twine(InTarget) +
                  " falls ever further behind the source's");
    State Now{Source.save(Ahead.InBlock), Target.save(InTarget),
              std::move(Pending)};
    T.Known = Bdds::True;
    if (IsNew)
      Meetings.push_back(
          {Ahead.InBlock, InTarget,
           Invariant(T, Entry->second + 1, Source.Code, std::move(Now))});
    else if (!Meetings[Entry->second].Holds.cover(Now))
      return true;
    for (const unsigned Side : {0, 1})
      Edges.emplace(
          Source.Code.Blocks[Source.Code.Blocks[Ahead.InBlock].Next[Side]].Rank,
          Entry->second, Side);
    return true;
  }

  Terms T;
  Signatures Operations;
  LoadedValues Loaded;
  Machine Source;
  Machine Target;
  BatchAAResults Aliases;
  size_t Budget;
  DenseSet<const BasicBlock *> TargetLoops;

  Decision Ahead; ///< Where the source has stopped.
  std::list<Event> Pending;
  unsigned Trip = 0;
  std::string Failure;

  std::deque<Meeting> Meetings;
  std::map<std::pair<unsigned, unsigned>,
           std::map<std::vector<uintptr_t>, unsigned>>
      Numbers;
  /// The edges of meetings that have changed. Those that lead to earlier blocks
  /// come first, so that a loop settles before the code after it runs.
  std::set<std::tuple<unsigned, unsigned, unsigned>> Edges;
};

} // namespace

std::string validate(const Program &Source, const Program &Target,
                     AAResults &Aliases) {
  for (const Program *P : {&Source, &Target})
    if (!P->Unreadable.empty())
      return P->Unreadable;
  return Prover(Source, Target, Aliases).run();
}

} // namespace coexec::validate
