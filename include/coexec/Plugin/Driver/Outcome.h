//===- Outcome.h - Final code, against stock's ------------------*- C++ -*-===//
//
// A transformation may unroll a loop or split it in two, so loops are compared
// for the same matrix work. Against a stock loop with 64 cycles of it:
//
//   ours                                 cycles for 64 of matrix work
//   180 cycles for 128, unrolled twice   90
//   80 for 64, then 100 for 64, split    90, as if each ran half the trips
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_OUTCOME_H
#define COEXEC_PLUGIN_DRIVER_OUTCOME_H

#include "coexec/Plugin/Lowering/Resources.h"
#include "coexec/Verify/Baseline.h"
#include "llvm/CodeGen/MachineLoopInfo.h"

namespace coexec {

/// Trip counts are unknown. This is a GEMM's with K = 2048 in tiles of 64.
constexpr double NominalTrips = 32;

/// The final code of a function, in modelled cycles.
struct Outcome {
  struct Loop {
    double Cycles = 0; ///< Per iteration.
    /// The same, should the least certain latencies be wrong.
    double StressedCycles = 0;
    unsigned MatrixCycles = 0;
    unsigned Depth = 1;
    /// The IR block that it starts in, which the parts of a split loop share.
    const llvm::BasicBlock *Source = nullptr;
  };

  Resources Used;
  std::vector<Loop> Loops; ///< The inner ones, in layout order.
  /// Of all other blocks, with nominal trip counts for the outer loops.
  double OtherCycles = 0;
  /// What the verifier objects to; empty if nothing.
  std::string Fault;
  /// Only for a plan that keeps stock's order.
  std::shared_ptr<const verify::Baseline> Synchronisation;

  /// Everything, with a nominal trip count for each loop.
  double totalCycles() const;
  /// Sums over the loops that have matrix work.
  double loopCycles() const;
  unsigned matrixCycles() const;
};

/// Fills in all but the verifier's two fields.
Outcome measure(llvm::MachineFunction &MF, const llvm::MachineLoopInfo &Loops,
                InstructionSet &Isa, const Settings &Asked);

/// \p Ours with one loop for each of \p Stock's, scaled to the same matrix
/// work. If the loops cannot be matched, they are left as they are.
Outcome perStockIteration(Outcome Ours, const Outcome &Stock);

/// Why \p Ours is not to replace \p Stock; empty if it may. Its loops must be
/// perStockIteration().
std::string findShortfall(const Outcome &Ours, const Outcome &Stock);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_OUTCOME_H
