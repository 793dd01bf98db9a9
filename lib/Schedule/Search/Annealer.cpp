//===- Annealer.cpp - Improves an order by random moves -------------------===//
//
// The sizes, odds and weights in this file were tuned on the corpus. None
// follows from the hardware, and none affects correctness. Any change to them,
// or to the order in which random numbers are drawn, changes the generated
// code.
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

// The largest sizes of the moves, in nodes. A shift may go further if the list
// scheduler then repairs the gaps that it leaves.
constexpr unsigned MaxGroupSize = 16;
constexpr unsigned MaxSingleShift = 64;
constexpr unsigned MaxGroupShift = 128;
constexpr unsigned MaxRepairedShift = 256;
/// A group is gathered from this many consecutive positions.
constexpr unsigned GroupSpread = 128;
/// The length of a rescheduled range is a multiple of this.
constexpr unsigned RangeUnit = 16;
constexpr unsigned MaxRangeUnits = 64;
// A shift mostly disturbs what follows it, so more of that is rescheduled.
constexpr unsigned MaxRepairBefore = 32;
constexpr unsigned MaxRepairAfter = 256;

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
  // Vector and scalar instructions are many, and each matters little, so draw
  // again on meeting one.
  constexpr int MaxRedraws = 2;
  const auto IsFiller = [&](unsigned Position) {
    const Operation &Op = G.op(Nodes[Position]);
    return Op.isValu() || Op.Is <= Kind::Scalar;
  };
  unsigned First = randomBelow(G.size());
  for (int Redraws = 0; Redraws < MaxRedraws && IsFiller(First); ++Redraws)
    First = randomBelow(G.size());

  SmallVector<NodeId, MaxGroupSize> Chosen;
  unsigned Last = First;
  for (unsigned P = First;
       P < std::min(G.size(), First + GroupSpread) && Chosen.size() < Count;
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
    return shift(Next, 1, randomSize(MaxSingleShift)).has_value();
  const unsigned Count = randomSize(MaxGroupSize);
  if (Chosen == Move::ShiftGroup)
    return shift(Next, Count, randomSize(MaxGroupShift)).has_value();

  Span Range;
  const Order *Reference = &Current;
  if (Chosen == Move::Reschedule) {
    const unsigned Length =
        std::min(G.size(), RangeUnit * randomSize(MaxRangeUnits));
    const unsigned Middle = randomBelow(G.size() + 1);
    Range = {Middle - std::min(Middle, Length / 2),
             std::min(G.size(), Middle + Length / 2)};
  } else {
    const std::optional<Span> Changed =
        shift(Next, Count, randomSize(MaxRepairedShift));
    if (!Changed)
      return false;
    Range.Begin =
        Changed->Begin - std::min(Changed->Begin, randomSize(MaxRepairBefore));
    Range.End = std::min(G.size(), Changed->End + randomSize(MaxRepairAfter));
    // A shift that needs too many registers only sets the priorities.
    if (Scores.spillFactor(Next) <= Scores.spillFactor(Current))
      Reference = &Next;
  }
  Next = Scheduler.schedule({*Reference, Next, Range, randomPolicy()});
  return Next != Current;
}

void Annealer::improve(ScoredOrder &Best, uint64_t Budget, Persistence Goes) {
  // How much worse an accepted order may be at first. It is small, since the
  // budget is too short to recover from a long way uphill.
  constexpr double Tolerance = 0.001;
  // This near the lower bound, what is left to gain is within the model's
  // error.
  constexpr double CloseEnough = 1.005;
  // A smaller gain does not show that the search is getting anywhere.
  constexpr double Progress = 0.995;
  const uint64_t Cold = steps() + Budget;
  const uint64_t Latest = steps() + Goes.Limit;
  uint64_t End = steps() + Goes.Patience;
  double Milestone = Best.Score;
  ScoredOrder Current = Best;
  Order Next;
  while (steps() < End && Best.Score > Scores.lowerBound() * CloseEnough) {
    const double Temperature =
        static_cast<double>(Cold - std::min(Cold, steps())) /
        static_cast<double>(Budget);
    if (!propose(Current.Nodes, Next))
      continue;
    const double Cutoff =
        Current.Score * (1 + Tolerance * Temperature * randomBelow(100) / 100);
    const double Score = Scores.score(Next, Cutoff);
    if (Score > Cutoff)
      continue;
    Current.Nodes.swap(Next);
    Current.Score = Score;
    if (Score < Best.Score)
      Best = Current;
    if (Score < Milestone * Progress) {
      Milestone = Score;
      End = std::min(Latest, steps() + Goes.Patience);
    }
  }
  COEXEC_ASSERT(G.isLegal(Best.Nodes), "a move broke a dependence");
}

} // namespace coexec
