//===- LoopValues.h - A rewritten loop computes the same --------*- C++ -*-===//
//
// Runs a loop on made-up numbers before a change, and the new blocks after it.
// Each result is a hash of the opcode and the inputs, so two are equal only if
// they were computed in the same way. Only copies and 32-bit vector additions
// really compute, which lets values change registers and sums be regrouped.
//
// Both versions must take their branches on the same conditions, make the same
// accesses in the same order, and leave the same values. Global loads are
// compared among themselves alone: Checker::checkOvertaking() says whether they
// may pass the rest.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CHECK_LOOPVALUES_H
#define COEXEC_CHECK_LOOPVALUES_H

#include "coexec/Check/Reordering.h"
#include "llvm/CodeGen/LiveIntervals.h"

namespace coexec {

class LoopValues {
public:
  /// \p Loop has one block, and one conditional branch.
  LoopValues(const llvm::MachineBasicBlock &Loop,
             const llvm::LiveIntervals &LIS);

  /// \p Entry leads into what the loop has become.
  std::optional<Violation> compare(const llvm::MachineBasicBlock &Entry) const;

  /// What the code does on one path through it.
  struct Run {
    std::vector<uint64_t> Conditions;
    std::vector<uint64_t> Loads;
    std::vector<uint64_t> OtherEffects;
    std::vector<uint64_t> Results;
    bool Ends = false;
  };

private:
  Run run(const llvm::MachineBasicBlock &Entry, unsigned Trips) const;

  /// Enough to leave a loop that is unrolled twice and a trip ahead by each of
  /// its exits, and to take its back edge.
  static constexpr unsigned MaxTrips = 4;

  const llvm::MachineBasicBlock *After = nullptr;
  bool JumpsToGoOn = false;
  std::vector<llvm::Register> LiveOut;
  std::vector<Run> Expected; ///< For one trip and more.
};

} // namespace coexec

#endif // COEXEC_CHECK_LOOPVALUES_H
