//===- ListScheduler.h - Fills each cycle from the ready queues -*- C++ -*-===//
//
// Plays one wave forward in time. Each unit has its own ready queue; the head
// of each bids with the cycle at which it could start, and the earliest wins
// unless it would keep more urgent work waiting.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_LIST_LISTSCHEDULER_H
#define COEXEC_SCHEDULE_LIST_LISTSCHEDULER_H

#include "coexec/Model/Simd.h"
#include "coexec/Schedule/Problem/CodePredictor.h"
#include "coexec/Schedule/Problem/Liveness.h"
#include "llvm/Support/raw_ostream.h"

namespace coexec {

struct ListPolicy {
  /// Percent of the GPU's latencies to plan for. Below 100, it expects other
  /// waves to cover the rest.
  int LdsLatency = 100;
  int MemoryLatency = 100;
  /// Cycles of deadline that are worth one idle cycle.
  int Patience = 64;
  /// Cycles by which the matrix unit's claims are brought forward.
  int MatrixLead = 32;
  /// The same for global loads, and for the waits and barriers before them.
  int MemoryLead = 0;
  /// Cycles ahead of its deadline for which a node may hold new registers.
  int Lookahead = 1 << 20;
};

/// Positions [Begin, End) of an order.
struct Span {
  unsigned Begin = 0;
  unsigned End = 0;

  unsigned size() const { return End - Begin; }
};

class ListScheduler {
public:
  ListScheduler(const DependenceGraph &G, const Liveness &Live)
      : G(G), Live(Live), Code(G) {}

  struct Request {
    /// A legal order. The result needs no more registers than it or the budget.
    llvm::ArrayRef<NodeId> Reference;
    /// A legal order in which each unit should take its work.
    llvm::ArrayRef<NodeId> Preference;
    Span Free; ///< The rest of the reference stays as it is.
    ListPolicy Rules;
  };

  Order schedule(const Request &Asked, llvm::raw_ostream *Trace = nullptr);

  /// Work so far, in the units of Scorer::steps.
  uint64_t steps() const { return Steps; }

private:
  const DependenceGraph &G;
  const Liveness &Live;
  CodePredictor Code;
  uint64_t Steps = 0;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_LISTSCHEDULER_H
