//===- PressureLimiter.h - Hoists nodes without ever overspending ===//
//
// A greedy scheduler that only watches current pressure fills the registers
// with early loads and then cannot fit what it needs next. This keeps one way
// to finish, the rest of a reference order, and lets a node jump ahead only if
// that way still fits the budget.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_LIST_PRESSURELIMITER_H
#define COEXEC_SCHEDULE_LIST_PRESSURELIMITER_H

#include "coexec/Schedule/Problem/Liveness.h"

namespace coexec {

class PressureLimiter {
public:
  /// Bounds the work for each node, whatever the size of the region.
  static constexpr unsigned MaxHoist = 1536;

  PressureLimiter(const Liveness &Live, llvm::ArrayRef<NodeId> Reference,
                  Pressure Budget);

  /// The first node of the reference order that is left, which always fits.
  NodeId next() const { return Reference[Cursor]; }
  bool grows(NodeId N) const { return Live.change(N, Unread).exceeds({}); }
  bool fits(NodeId N);
  void issue(NodeId N);

private:
  const Liveness &Live;
  llvm::ArrayRef<NodeId> Reference;
  Pressure Budget;
  std::vector<uint32_t> Positions;
  std::vector<uint32_t> Unread;
  std::vector<bool> Issued;
  /// Live on reaching each position, if nothing else is hoisted.
  std::vector<Pressure> Before;
  /// Where each node last failed to fit, and so most likely will again.
  std::vector<uint32_t> Obstacle;
  uint32_t Cursor = 0;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_PRESSURELIMITER_H
