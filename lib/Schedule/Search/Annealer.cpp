//===- Annealer.cpp - Improves an order by random moves -------------------===//
//
// Any change to the odds in this file, or to the order in which random numbers
// are drawn, changes the generated code.
//
//===----------------------------------------------------------------------===//

#include "coexec/Schedule/Search/Annealer.h"
#include "coexec/Schedule/Search/Moves.h"
#include "coexec/Support/Assert.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace coexec {
namespace {

enum class Move : uint8_t {
  ShiftOne,
  ShiftGroup,
  Reschedule,
  ShiftAndReschedule
};

/// A move that is listed twice is twice as likely.
constexpr Move Moves[] = {Move::ShiftOne,          Move::ShiftOne,
                          Move::ShiftGroup,        Move::Reschedule,
                          Move::Reschedule,        Move::ShiftAndReschedule,
                          Move::ShiftAndReschedule};

} // namespace

/// From 1 to \p Max, with each power of two about as likely as the others. So
/// most moves are small, and a few are large.
unsigned Annealer::randomSize(unsigned Max) {
  const unsigned Min = 1U << randomBelow(Log2_32(Max) + 1);
  return std::min(Max, Min + randomBelow(Min));
}

int Annealer::randomOf(std::initializer_list<int> Values) {
  return Values.begin()[randomBelow(Values.size())];
}

/// Each list runs from where its weight hardly matters to where it dominates.
ListPolicy Annealer::randomPolicy() {
  ListPolicy Policy;
  const int Unlimited = Policy.Lookahead;
  Policy.LdsLatencyPercent = randomOf({60, 100, 120, 150});
  // Other waves cover part of the memory latency, if there are any.
  Policy.MemoryLatencyPercent = G.region().Waves.waves() > 1
                                    ? randomOf({30, 50, 70, 100})
                                    : randomOf({80, 100, 100, 120});
  Policy.StallWeight = randomOf({4, 16, 64, 1024});
  Policy.MatrixLead = randomOf({-16, 0, 8, 32, 128, 2048});
  Policy.MemoryLead = randomOf({-256, -32, 0, 0, 32, 256});
  Policy.Lookahead = randomOf({32, 64, 128, 256, Unlimited, Unlimited});
  return Policy;
}

/// Takes up to \p Count nodes of one kind from a random position, and moves
/// them \p Distance up or down. Returns the positions affected, if any.
std::optional<Span> Annealer::shift(Order &Nodes, unsigned Count,
                                    unsigned Distance) {
  const auto IsFiller = [&](unsigned Position) {
    const Operation &Op = G.op(Nodes[Position]);
    return Op.isValu() || Op.Is <= Kind::Scalar;
  };
  unsigned First = randomBelow(G.size());
  for (unsigned Redraws = 0; Redraws < Constants.MaxRedraws && IsFiller(First);
       ++Redraws)
    First = randomBelow(G.size());

  SmallVector<NodeId, 16> Chosen;
  unsigned Last = First;
  for (unsigned P = First;
       P < std::min(G.size(), First + Constants.GroupSpread) &&
       Chosen.size() < Count;
       ++P) {
    if (G.op(Nodes[P]).Is == G.op(Nodes[First]).Is) {
      Chosen.push_back(Nodes[P]);
      Last = P;
    }
  }
  const bool Up = randomBelow(2) == 0;
  const Span Changed =
      Up ? Span{First - std::min(First, Distance), Last + 1}
         : Span{First, std::min(G.size(), Last + 1 + Distance)};
  const auto Range =
      MutableArrayRef(Nodes).slice(Changed.Begin, Changed.size());
  if (!(Up ? hoist : sink)(G, Range, Chosen))
    return std::nullopt;
  return Changed;
}

/// Sets \p Next to \p Current after a random move. Returns whether they differ.
bool Annealer::propose(const Order &Current, Order &Next) {
  // A move that changes nothing must cost something, or the search never ends.
  constexpr unsigned StepsToPropose = 16;
  ProposalSteps += StepsToPropose;
  Next = Current;
  const Move Chosen = Moves[randomBelow(std::size(Moves))];
  if (Chosen == Move::ShiftOne)
    return shift(Next, 1, randomSize(Constants.MaxSingleShift)).has_value();
  const unsigned Count = randomSize(Constants.MaxGroupSize);
  if (Chosen == Move::ShiftGroup)
    return shift(Next, Count, randomSize(Constants.MaxGroupShift)).has_value();

  Span Range;
  const Order *Reference = &Current;
  if (Chosen == Move::Reschedule) {
    const unsigned Length = std::min(
        G.size(), Constants.RangeUnit * randomSize(Constants.MaxRangeUnits));
    const unsigned Middle = randomBelow(G.size() + 1);
    Range = {Middle - std::min(Middle, Length / 2),
             std::min(G.size(), Middle + Length / 2)};
  } else {
    const std::optional<Span> Changed =
        shift(Next, Count, randomSize(Constants.MaxRepairedShift));
    if (!Changed)
      return false;
    Range.Begin =
        Changed->Begin -
        std::min(Changed->Begin, randomSize(Constants.MaxRepairBefore));
    Range.End =
        std::min(G.size(), Changed->End + randomSize(Constants.MaxRepairAfter));
    // A shift that needs too many registers only sets the priorities.
    if (Scores.spillFactor(Next) <= Scores.spillFactor(Current))
      Reference = &Next;
  }
  Next = Scheduler.schedule({*Reference, Next, Range, randomPolicy()});
  return Next != Current;
}

void Annealer::improve(ScoredOrder &Best, uint64_t Budget, Persistence Goes) {
  const uint64_t Cold = steps() + Budget;
  const uint64_t Latest = steps() + Goes.Limit;
  uint64_t End = steps() + Goes.Patience;
  double Milestone = Best.Score;
  ScoredOrder Current = Best;
  Order Next;
  while (steps() < End && Best.Score > Scores.lowerBound()) {
    const double Temperature =
        static_cast<double>(Cold - std::min(Cold, steps())) /
        static_cast<double>(Budget);
    if (!propose(Current.Nodes, Next))
      continue;
    const double Cutoff =
        Current.Score *
        (1 + Constants.Tolerance * Temperature * randomBelow(100) / 100);
    const double Score = Scores.score(Next, Cutoff);
    if (Score > Cutoff)
      continue;
    Current.Nodes.swap(Next);
    Current.Score = Score;
    if (Score < Best.Score)
      Best = Current;
    if (Score < Milestone * Constants.Progress) {
      Milestone = Score;
      End = std::min(Latest, steps() + Goes.Patience);
    }
  }
  COEXEC_ASSERT(G.isLegal(Best.Nodes), "a move broke a dependence");
}

} // namespace coexec
