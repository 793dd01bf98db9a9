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

#include "coexec/Code/HotPath.h"
#include "coexec/Model/Memory.h"
#include "coexec/Plugin/Constraints/AccessOrder.h"
#include "coexec/Plugin/Lowering/Resources.h"
#include "coexec/Plugin/Lowering/Verification.h"

namespace coexec {

/// The final code of a function, in modelled cycles.
struct Outcome {
  struct Loop {
    ByCondition Cycles; ///< Per iteration.
    /// The same under typical memory, with slower LDS and barriers.
    double StressedCycles = 0;
    double MatrixCycles = 0;
    /// What the bandwidth of HBM alone makes it take, and what any resource
    /// does under typical memory.
    double HbmBound = 0;
    double Bound = 0;
    bool IsNest = false;
    unsigned Depth = 0; ///< How many other loops' cycles include it.
    /// The IR block that it starts in, which the parts of a split loop share.
    const llvm::BasicBlock *Source = nullptr;
    /// As the search would score it. Only for the highest effort, where many
    /// plans compete, and the limits of bandwidth can make them all look alike.
    double Score = 0;
    /// What was timed, in this many iterations.
    std::shared_ptr<const StepList> Steps = nullptr;
    unsigned Iterations = 1;
    bool IsStaggered = false;
  };

  Resources Used;
  std::vector<Loop> Loops; ///< In layout order, a nest before its loops.
  /// Of the blocks outside any loop, one after another.
  double OtherCycles = 0;
  bool SpillsInMatrixLoop = false;
  /// What the verifier objects to; empty if nothing.
  std::string Fault;
  /// Only for a plan that keeps stock's order.
  std::shared_ptr<const verify::Baseline> Synchronisation;
  std::shared_ptr<const AccessPlaces> Places;

  /// Everything, over all memory conditions, and with a nominal trip count for
  /// each outermost loop.
  double totalCycles() const;
  /// What ranks our own plans: the same, plus twice the loops' scores.
  double totalScore() const;
  /// Sums over the loops that have matrix work and are no nests.
  double loopCycles() const;
  double matrixCycles() const;
  double boundCycles() const;
};

/// Fills in all but the verifier's fields.
Outcome measure(const llvm::MachineFunction &MF, const FinalFunction &Final,
                InstructionSet &Isa, const Settings &Asked,
                const Callees &Called = {});

/// \p Measured with the cycles that its loops take among \p Waves instead.
Outcome retimed(Outcome Measured, const Gpu &G, const Residency &Waves);

/// \p Stock without the inner loops that start in \p Removed, as the nests
/// around them count their cycles too.
Outcome withoutLoops(Outcome Stock,
                     llvm::ArrayRef<const llvm::BasicBlock *> Removed);

/// \p Ours with one loop for each of \p Stock's, scaled to the same matrix
/// work. If the loops cannot be matched, they are left as they are.
Outcome perStockIteration(Outcome Ours, const Outcome &Stock);

/// How many times faster than \p Other the loops of \p Ours are, under the
/// memory condition in which they gain least. HBM is left out if its bandwidth
/// lets no order gain \p Wanted. Both must be perStockIteration().
double leastGain(const Outcome &Ours, const Outcome &Other, double Wanted);

/// Whether both have loops, and the model cannot tell any of them apart.
bool hasEqualLoops(const Outcome &Ours, const Outcome &Stock);

/// Why \p Ours may not ship, however fast it is; empty if it may.
std::string findFault(const Outcome &Ours, const Resources &Allowed);

/// How a loop of \p Ours is clearly slower than \p Stock's; empty if none is.
/// Its loops must be perStockIteration().
std::string findClearLoss(const Outcome &Ours, const Outcome &Stock);

/// Why \p Ours is not to replace \p Stock; empty if it may. Its loops must be
/// perStockIteration().
std::string findShortfall(const Outcome &Ours, const Outcome &Stock);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_OUTCOME_H
