//===- Trial.h - Compiles a function on the side ----------------*- C++ -*-===//
//
// Only the real allocator can tell whether an order spills. A trial runs the
// machine passes again on the same IR function, which they do not modify, into
// a machine function of its own. A plan that starts after allocation needs only
// the last few passes, and runs them on a copy. Neither emits anything.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_TRIAL_H
#define COEXEC_PLUGIN_TRIAL_H

#include "coexec/Plugin/Plan.h"

namespace coexec {

/// The final code of a function, in modelled cycles.
struct Outcome {
  struct Loop {
    double Cycles = 0; ///< Per iteration.
    /// The same, should the least certain latencies be wrong.
    double StressedCycles = 0;
    unsigned MatrixCycles = 0;
  };

  Resources Used;
  std::vector<Loop> Loops; ///< The inner ones, in layout order.
  /// Everything, with a nominal trip count for each loop.
  double TotalCycles = 0;

  /// What the verifier objects to; empty if nothing.
  std::string Fault;
  /// Only for a plan that keeps stock's order.
  std::shared_ptr<const verify::Baseline> Synchronisation;

  /// Sums over the loops that have matrix work.
  double loopCycles() const;
  unsigned matrixCycles() const;
};

/// Compiles \p MF's function as \p Planned says, which records the orders
/// found. \p MF must be at the plan's start. Empty if the pipeline cannot be
/// built or reports an error.
std::optional<Outcome> runTrial(llvm::MachineFunction &MF, InstructionSet &Isa,
                                const Settings &Asked, Plan &Planned);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRIAL_H
