//===- PressureLimiter.cpp - Hoists nodes without ever overspending -------===//

#include "coexec/Schedule/List/PressureLimiter.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"

using namespace llvm;

namespace coexec {

PressureLimiter::PressureLimiter(const Liveness &Live,
                                 ArrayRef<NodeId> Reference, Pressure Budget)
    : Live(Live), Reference(Reference), Budget(Budget),
      Positions(positionsIn(Reference)), Unread(Live.readerCounts()),
      Issued(Reference.size()), Obstacle(Reference.size()) {
  Before.reserve(Reference.size());
  Pressure Now = Live.entry();
  for (const NodeId N : Reference) {
    Before.push_back(Now);
    Now += Live.issue(N, Unread);
  }
  Unread = Live.readerCounts();
}

bool PressureLimiter::fits(NodeId N) {
  const uint32_t Position = Positions[N];
  if (Position == Cursor)
    return true;
  if (Position > Cursor + MaxHoist)
    return false;
  const Pressure Change = Live.change(N, Unread);
  if (!Change.exceeds({}))
    return true;
  // A file that does not grow is no obstacle, even if it is over budget.
  const Pressure Limit = Budget.combine(Change, [](int Allowed, int Growth) {
    return Growth > 0 ? Allowed - Growth : std::numeric_limits<int16_t>::max();
  });
  if (Obstacle[N] >= Cursor && Before[Obstacle[N]].exceeds(Limit))
    return false;
  for (uint32_t P = Position; P-- > Cursor;) {
    if (Before[P].exceeds(Limit)) {
      Obstacle[N] = P;
      return false;
    }
  }
  return true;
}

void PressureLimiter::issue(NodeId N) {
  const uint32_t Position = Positions[N];
  const auto AddFrom = [&](uint32_t First, Pressure Change) {
    for (uint32_t P = First; P <= Position; ++P)
      Before[P] += Change;
  };
  Issued[N] = true;
  const Pressure Change = Live.issue(N, Unread);
  if (Position != Cursor) {
    AddFrom(Cursor, Change);
    // What this node was the last to read now dies at the reader before it.
    for (const ValueId V : Live.reads(N)) {
      if (Unread[V] == 0)
        continue;
      uint32_t Last = 0;
      for (const NodeId Reader : Live.readers(V))
        Last = std::max(Last, Issued[Reader] ? 0 : Positions[Reader]);
      AddFrom(Last + 1, Pressure() - Live.size(V));
    }
  }
  while (Cursor < Reference.size() && Issued[Reference[Cursor]])
    ++Cursor;
}

} // namespace coexec
