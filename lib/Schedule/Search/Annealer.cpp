//===- Annealer.cpp - Improves an order step by step ----------------------===//

#include "coexec/Schedule/Search/Annealer.h"
#include "coexec/Schedule/Search/Moves.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace coexec {

/// Each power of two up to \p Most is as likely as the others.
unsigned Annealer::anyScale(unsigned Most) {
  const unsigned Least = 1U << below(Log2_32(Most) + 1);
  return std::min(Most, Least + below(Least));
}

int Annealer::oneOf(std::initializer_list<int> Values) {
  return Values.begin()[below(Values.size())];
}

ListPolicy Annealer::randomPolicy() {
  ListPolicy Rules;
  Rules.LdsLatency = oneOf({60, 100, 120, 150});
  Rules.MemoryLatency = G.region().Waves.waves() > 1
                            ? oneOf({30, 50, 70, 100})
                            : oneOf({80, 100, 100, 120});
  Rules.Patience = oneOf({4, 16, 64, 1024});
  Rules.MatrixLead = oneOf({-16, 0, 8, 32, 128, 2048});
  Rules.MemoryLead = oneOf({-256, -32, 0, 0, 32, 256});
  Rules.Lookahead = oneOf({32, 64, 128, 256, Rules.Lookahead, Rules.Lookahead});
  return Rules;
}

/// Moves the next \p Count nodes of one kind, and returns what that changed.
std::optional<Span> Annealer::shift(Order &Nodes, unsigned Count,
                                    unsigned Distance) {
  // Vector and scalar instructions are many, and each matters little.
  const auto IsFiller = [&](unsigned Position) {
    const Operation &Op = G.op(Nodes[Position]);
    return Op.isValu() || Op.Is <= Kind::Scalar;
  };
  unsigned First = below(G.size());
  for (int Retry = 0; Retry < 2 && IsFiller(First); ++Retry)
    First = below(G.size());

  constexpr unsigned Spread = 128;
  SmallVector<NodeId, 16> Chosen;
  unsigned Last = First;
  for (unsigned P = First;
       P < std::min(G.size(), First + Spread) && Chosen.size() < Count; ++P) {
    if (G.op(Nodes[P]).Is == G.op(Nodes[First]).Is) {
      Chosen.push_back(Nodes[P]);
      Last = P;
    }
  }
  const bool Up = below(2) == 0;
  const Span Changed =
      Up ? Span{First - std::min(First, Distance), Last + 1}
         : Span{First, std::min(G.size(), Last + 1 + Distance)};
  const auto Window =
      MutableArrayRef(Nodes).slice(Changed.Begin, Changed.size());
  if (!(Up ? hoist : sink)(G, Window, Chosen))
    return std::nullopt;
  return Changed;
}

bool Annealer::propose(const Order &Current, Order &Next) {
  constexpr unsigned StepsToPropose = 16;
  Proposals += StepsToPropose;
  Next = Current;
  const unsigned Move = below(7);
  if (Move < 2)
    return shift(Next, 1, anyScale(64)).has_value();
  const unsigned Count = anyScale(16);
  if (Move < 3)
    return shift(Next, Count, anyScale(128)).has_value();

  Span Free;
  if (Move < 5) {
    const unsigned Length = std::min(G.size(), 16 * anyScale(64));
    const unsigned Middle = below(G.size() + 1);
    Free = {Middle - std::min(Middle, Length / 2),
            std::min(G.size(), Middle + Length / 2)};
  } else if (const std::optional<Span> Changed =
                 shift(Next, Count, anyScale(256))) {
    Free.Begin = Changed->Begin - std::min(Changed->Begin, anyScale(32));
    Free.End = std::min(G.size(), Changed->End + anyScale(256));
  } else {
    return false;
  }
  const bool Fits =
      Move >= 5 && Score.spillFactor(Next) <= Score.spillFactor(Current);
  Next = Lister.schedule({Fits ? Next : Current, Next, Free, randomPolicy()});
  return Next != Current;
}

void Annealer::improve(ScoredOrder &Best, uint64_t Budget) {
  // How much worse an accepted order may be, at first.
  constexpr double Tolerance = 0.001;
  constexpr double CloseEnough = 1.005;
  const uint64_t End = steps() + Budget;
  ScoredOrder Current = Best;
  Order Next;
  while (steps() < End && Best.Estimate > Score.bound() * CloseEnough) {
    const double Heat =
        static_cast<double>(End - steps()) / static_cast<double>(Budget);
    if (!propose(Current.Nodes, Next))
      continue;
    const double Cutoff =
        Current.Estimate * (1 + Tolerance * Heat * below(100) / 100);
    const double Estimate = Score.estimate(Next, Cutoff);
    if (Estimate > Cutoff)
      continue;
    Current.Nodes.swap(Next);
    Current.Estimate = Estimate;
    if (Estimate < Best.Estimate)
      Best = Current;
  }
}

} // namespace coexec
