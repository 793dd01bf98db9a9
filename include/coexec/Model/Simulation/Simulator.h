//===- Simulator.h - Runs a loop on the waves of one SIMD -------*- C++ -*-===//
//
// Every wave runs the same steps, in order. The simulator asks Simd when each
// wave could issue its next step, issues the earliest, and repeats. A tie goes
// to the higher priority, and then to the older wave. So one wave fills the
// stalls of another. Take a loop that waits for a read and then does matrix
// work:
//
//   alone     read..MMMMMMread..MMMMMM
//
//   wave 0    read..MMMMMMread..MMMMMM
//   wave 1    MMMMMMread..MMMMMMread..
//
// The result is the SIMD's time divided by the iterations of all its waves, so
// here two waves take about half the cycles per iteration. The first iterations
// are not measured, since the queues start empty.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_SIMULATION_SIMULATOR_H
#define COEXEC_MODEL_SIMULATION_SIMULATOR_H

#include "coexec/Model/Memory.h"
#include "coexec/Model/Occupancy.h"
#include "coexec/Model/Simulation/Margin.h"
#include "coexec/Model/Simulation/Simd.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace coexec {

struct SimulationSetup {
  Residency Waves;
  unsigned WarmUpIterations = 1;
  unsigned MeasuredIterations = 1;
};

/// A setup with enough iterations for \p Steps to settle.
SimulationSetup steadyStateSetup(llvm::ArrayRef<Step> Steps,
                                 const Residency &Waves);

/// One wave issued one step.
struct IssueEvent {
  unsigned Wave = 0;
  unsigned Index = 0; ///< The step's position in the loop.
  Cycle Ready = 0;    ///< When the wave could have issued, but for the stall.
  IssueTime Issued;
  Cycle Done = 0; ///< When its result is ready.
  /// The iteration that the first wave is in; negative during the warm-up.
  int Iteration = 0;
};
using IssueListener = llvm::function_ref<void(const IssueEvent &)>;

/// Calls \p Listen for each issue, in order of time.
void traceLoop(const Gpu &G, llvm::ArrayRef<Step> Steps,
               const SimulationSetup &Setup, IssueListener Listen);

/// SIMD cycles for each iteration that any one wave completes.
double simulateLoop(const Gpu &G, llvm::ArrayRef<Step> Steps,
                    const SimulationSetup &Setup);

/// The same in steady state.
double steadyStateCycles(const Gpu &G, llvm::ArrayRef<Step> Steps,
                         const Residency &Waves);

/// simulateLoop(), or transferCycles() if that is more. A few iterations can
/// beat the bandwidth, by leaving the queues fuller than they found them.
double sustainedCycles(const Gpu &G, llvm::ArrayRef<Step> Steps,
                       const SimulationSetup &Setup);

/// What the bandwidth of global memory alone makes \p Steps take.
double transferCycles(const Gpu &G, llvm::ArrayRef<Step> Steps);

/// Whether the memory condition can matter to \p Steps.
bool usesGlobalMemory(llvm::ArrayRef<Step> Steps);

/// Returns \p G with slower LDS and barriers, as bank conflicts and uneven
/// waves make them. An order that only just covers its waits loses here.
Gpu stressed(Gpu G);

/// Cycles that one wave takes to issue \p Steps once, on an idle SIMD.
double straightLineCycles(const Gpu &G, llvm::ArrayRef<Step> Steps);

/// Cycles per iteration below which no order of the same work can go.
struct ResourceBound {
  double Cycles = 0;
  llvm::StringRef Resource; ///< The busiest one, which sets the bound.
};
ResourceBound resourceBound(const Gpu &G, llvm::ArrayRef<Step> Steps,
                            unsigned Waves);

} // namespace coexec

#endif // COEXEC_MODEL_SIMULATION_SIMULATOR_H
