//===- Simulator.h - Runs a loop on the waves of one SIMD -------*- C++ -*-===//

#ifndef COEXEC_MODEL_SIMULATOR_H
#define COEXEC_MODEL_SIMULATOR_H

#include "coexec/Model/Occupancy.h"
#include "coexec/Model/Simd.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace coexec {

/// Which of two ready waves issues. AMD does not document it.
enum class Arbiter : uint8_t { OldestFirst, LongestWaiting };

struct SimulationSetup {
  Residency Waves;
  Arbiter Picks = Arbiter::OldestFirst;
  unsigned WarmUp = 1; ///< Iterations.
  unsigned Measured = 1;
};

SimulationSetup steadyStateSetup(llvm::ArrayRef<Step> Steps,
                                 const Residency &Waves, Arbiter Picks);

struct IssueEvent {
  unsigned Wave = 0;
  unsigned Index = 0; ///< Of the step.
  Cycle Ready = 0;    ///< When the wave could have issued, but for the stall.
  IssueTime Issued;
  Cycle Done = 0; ///< When its result is ready.
  /// The first wave's, counted from the end of the warm-up.
  int Iteration = 0;
};
using IssueListener = llvm::function_ref<void(const IssueEvent &)>;

/// Tells \p Listen of each issue, in order of time.
void traceLoop(const Gpu &G, llvm::ArrayRef<Step> Steps,
               const SimulationSetup &Plan, IssueListener Listen);

/// SIMD cycles for each iteration that any one wave completes.
double simulateLoop(const Gpu &G, llvm::ArrayRef<Step> Steps,
                    const SimulationSetup &Plan);

/// The same in steady state, as the mean of both arbiters.
double steadyStateCycles(const Gpu &G, llvm::ArrayRef<Step> Steps,
                         const Residency &Waves);

/// \p G with its least certain latencies wrong in the directions that hurt a
/// tight schedule. A gain should survive it.
Gpu stressed(Gpu G);

/// The relative gain below which two orders cannot be told apart. Separate
/// workgroups fall into rhythms that small differences in timing upset.
inline double modelNoise(const Residency &Waves) {
  return Waves.Groups > 1 ? 0.03 : 0.01;
}

/// Cycles that one wave takes to issue \p Steps once, on an idle SIMD.
double straightLineCycles(const Gpu &G, llvm::ArrayRef<Step> Steps);

/// Cycles per iteration below which no order of the same work can go.
struct ResourceBound {
  double Cycles = 0;
  llvm::StringRef Resource;
};
ResourceBound resourceBound(const Gpu &G, llvm::ArrayRef<Step> Steps,
                            unsigned Waves);

} // namespace coexec

#endif // COEXEC_MODEL_SIMULATOR_H
