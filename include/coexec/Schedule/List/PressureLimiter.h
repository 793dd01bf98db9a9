//===- PressureLimiter.h - Keeps a schedule within its budget ---*- C++ -*-===//
//
// A greedy scheduler that only watches the current pressure fills the registers
// with early loads, and then has no room for what it needs next. So this class
// keeps one known way to finish: the remaining nodes of a reference order. A
// node may be hoisted ahead of them only if they would still fit the budget.
// With loads of 4 registers each and a budget of 8:
//
//   reference     load A   load B   mfma A, B   load C   ...
//   live after    4        8        0           4
//
// At the start nothing is live, so there is room for C. But it would stay live
// across the loads of A and B, which would need 12. C is refused until the MFMA
// has issued.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_LIST_PRESSURELIMITER_H
#define COEXEC_SCHEDULE_LIST_PRESSURELIMITER_H

#include "coexec/Schedule/Problem/Liveness.h"

namespace coexec {

class PressureLimiter {
public:
  /// Checking or issuing a node visits each position that it is hoisted over.
  /// This bound keeps huge regions linear, and is more than most loops' length.
  static constexpr unsigned MaxHoistDistance = 1536;

  PressureLimiter(const Liveness &Live, llvm::ArrayRef<NodeId> Reference,
                  Pressure Budget);

  /// The first node of the reference order that is left, which always fits.
  NodeId next() const { return Reference[NextPosition]; }
  bool raisesPressure(NodeId N) const {
    return Live.change(N, ReadersLeft).exceeds({});
  }
  /// Whether the rest of the reference order would still fit after \p N.
  bool fits(NodeId N);
  void issue(NodeId N);

private:
  const Liveness &Live;
  llvm::ArrayRef<NodeId> Reference;
  Pressure Budget;
  std::vector<uint32_t> Positions;
  std::vector<uint32_t> ReadersLeft;
  std::vector<bool> Issued;
  /// The pressure on reaching each position, if nothing more is hoisted.
  std::vector<Pressure> PressureAt;
  /// Where each node last failed to fit. It most likely will there again, so
  /// that position is tried first.
  std::vector<uint32_t> LastFailure;
  uint32_t NextPosition = 0;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_PRESSURELIMITER_H
