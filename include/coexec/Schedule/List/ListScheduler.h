//===- ListScheduler.h - Fills each cycle from the ready queues -*- C++ -*-===//
//
// A top-down list scheduler that runs one wave on the timing model as it goes.
// Each unit has its own ready queue. At each pick, the first few nodes of every
// queue are candidates, and the one with the lowest cost issues:
//
//   cost = stall * StallWeight + deadline
//
// The stall is how long the wave would idle before the node could issue, and
// the deadline, from Deadlines.h, is lower for more urgent nodes. With a weight
// of 64:
//
//   candidate    stall   deadline   cost
//   mfma         3       -100       92     the matrix unit is still busy
//   v_add        0       -20        -20    picked: it fills the gap
//   ds_read      1       -60        4
//
// A node that would delay a more urgent matrix instruction is charged that
// instruction's stall and one more, so only work that fits a gap goes into it.
// PressureLimiter keeps out any node that would break the register budget.
// docs/walkthrough.md follows a real loop through the queues.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_LIST_LISTSCHEDULER_H
#define COEXEC_SCHEDULE_LIST_LISTSCHEDULER_H

#include "coexec/Model/Simulation/Simd.h"
#include "coexec/Schedule/Heuristics.h"
#include "coexec/Schedule/Problem/CodePredictor.h"
#include "coexec/Schedule/Problem/Liveness.h"
#include "llvm/Support/raw_ostream.h"

namespace coexec {

/// The weights of the list scheduler. The defaults were tuned on the corpus,
/// and are only where the search starts: it also tries random values.
struct ListPolicy {
  /// The share of the GPU's latencies to schedule for. Below 100, other waves
  /// are expected to cover the rest.
  int LdsLatencyPercent = 100;
  int MemoryLatencyPercent = 100;
  /// The cost of one stall cycle, in cycles of deadline. A high weight issues
  /// whatever is ready; a low one stalls for the most urgent node.
  int StallWeight = 64;
  /// Cycles subtracted from the deadlines of matrix instructions, to favour
  /// them.
  int MatrixLead = 32;
  /// The same for global memory accesses, and for waits and barriers.
  int MemoryLead = 0;
  /// A node that raises the pressure is held back while its deadline is over
  /// this many cycles later than the earliest. The default holds none back.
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
  ListScheduler(const DependenceGraph &G, const Liveness &Live,
                const Heuristics &Constants = DefaultHeuristics)
      : Constants(Constants), G(G), Live(Live), Predictor(G) {}

  struct Request {
    /// A legal order. The result's pressure is at most this order's or the
    /// register budget, whichever is higher.
    llvm::ArrayRef<NodeId> Reference;
    /// A legal order from which the deadlines are computed.
    llvm::ArrayRef<NodeId> Priorities;
    /// The part of Reference to reorder. The rest stays as it is.
    Span Range;
    ListPolicy Policy;
  };

  Order schedule(const Request &Req, llvm::raw_ostream *Trace = nullptr);

  /// The work done so far, in the steps that a search budget counts.
  uint64_t steps() const { return Steps; }

private:
  const Heuristics &Constants;
  const DependenceGraph &G;
  const Liveness &Live;
  CodePredictor Predictor;
  uint64_t Steps = 0;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_LISTSCHEDULER_H
