//===- PressureLimiter.cpp - Keeps a schedule within its budget -----------===//

#include "coexec/Schedule/List/PressureLimiter.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"
#include "coexec/Support/Assert.h"

using namespace llvm;

namespace coexec {

PressureLimiter::PressureLimiter(const Liveness &Live,
                                 ArrayRef<NodeId> Reference, Pressure Budget)
    : Live(Live), Reference(Reference), Budget(Budget),
      Positions(positionsIn(Reference)), ReadersLeft(Live.readerCounts()),
      Issued(Reference.size()), LastFailure(Reference.size()) {
  PressureAt.reserve(Reference.size());
  Pressure Now = Live.entry();
  for (const NodeId N : Reference) {
    PressureAt.push_back(Now);
    Now += Live.issue(N, ReadersLeft);
  }
  ReadersLeft = Live.readerCounts();
}

bool PressureLimiter::fits(NodeId N) {
  const uint32_t Position = Positions[N];
  if (Position == NextPosition)
    return true;
  if (Position > NextPosition + MaxHoistDistance)
    return false;
  const Pressure Change = Live.change(N, ReadersLeft);
  if (!Change.exceeds({}))
    return true;
  // Only the counts that N raises matter, even if another is over budget.
  const Pressure Limit = Budget.combine(Change, [](int Allowed, int Growth) {
    return Growth > 0 ? Allowed - Growth : std::numeric_limits<int16_t>::max();
  });
  if (LastFailure[N] >= NextPosition &&
      PressureAt[LastFailure[N]].exceeds(Limit))
    return false;
  for (uint32_t P = Position; P-- > NextPosition;) {
    if (PressureAt[P].exceeds(Limit)) {
      LastFailure[N] = P;
      return false;
    }
  }
  return true;
}

void PressureLimiter::issue(NodeId N) {
  const uint32_t Position = Positions[N];
  const auto AddFrom = [&](uint32_t First, Pressure Change) {
    for (uint32_t P = First; P <= Position; ++P)
      PressureAt[P] += Change;
  };
  COEXEC_ASSERT(!Issued[N], "a node issues once");
  Issued[N] = true;
  const Pressure Change = Live.issue(N, ReadersLeft);
  if (Position != NextPosition) {
    AddFrom(NextPosition, Change);
    // If N was a value's last reader in the reference order, the value now dies
    // earlier, at the last of its remaining readers.
    for (const ValueId V : Live.reads(N)) {
      if (ReadersLeft[V] == 0)
        continue;
      uint32_t Last = 0;
      for (const NodeId Reader : Live.readers(V))
        Last = std::max(Last, Issued[Reader] ? 0 : Positions[Reader]);
      AddFrom(Last + 1, Pressure() - Live.size(V));
    }
  }
  while (NextPosition < Reference.size() && Issued[Reference[NextPosition]])
    ++NextPosition;
}

} // namespace coexec
