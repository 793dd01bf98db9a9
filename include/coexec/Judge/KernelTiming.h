//===- KernelTiming.h - A kernel's cycles from entry to exit ----*- C++ -*-===//
//
// Simulating every trip would take too long. So the path from entry to exit is
// simulated with one trip of each loop, as waves run it one after another, and
// each loop's other trips are added at their rate in steady state:
//
//   prologue, one trip, epilogue    2,000 cycles
//   31 more trips of 600           18,600
//   the whole kernel               20,600
//
// As for a loop, these are the SIMD's cycles for each wave that it completes.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_JUDGE_KERNELTIMING_H
#define COEXEC_JUDGE_KERNELTIMING_H

#include "coexec/Code/HotPath.h"
#include "coexec/Code/Kernel.h"
#include "coexec/Model/Simulation/Simulator.h"
#include <mutex>

namespace coexec {

/// What a time depends on, besides the code and its trip counts.
struct Scenario {
  Residency Waves;
  MemoryCondition Memory = MemoryCondition::Typical;
  bool IsStressed = false; ///< LDS and barriers are slower than in the tables.
  bool IsUnthrottled = false; ///< The bandwidth is that of the first cache.

  auto operator<=>(const Scenario &) const = default;
};

struct TimedPath : HotPath {
  struct Count {
    double Entries = 0;
    double Trips = 0;
  };
  /// For each loop that it runs, in one of its own iterations.
  llvm::DenseMap<const ControlFlow::Loop *, Count> Holds{};
};

struct TimedLoop : TimedPath {
  /// The index of the nest whose cycles include it, if there is one.
  std::optional<size_t> Nest = {};
  std::optional<double> KnownTrips = {};
  bool IsOnPath = false; ///< From entry to exit.
  unsigned UntimedCalls = 0;

  bool isOutermost() const { return !Nest; }
};

/// For each loop of a KernelTiming, how often it runs once it is entered.
using TripCounts = std::vector<double>;

/// Simulates when first asked, and threads may share it.
class KernelTiming {
public:
  KernelTiming(const Kernel &K, const Assumptions &Assumed);

  const Kernel &code() const { return K; }
  const ControlFlow &flow() const { return Flow; }
  /// In layout order, each nest before its loops.
  llvm::ArrayRef<TimedLoop> loops() const { return Loops; }
  const HotPath &entryToExit() const { return EntryToExit; }

  /// With \p MatrixTrips for each loop that does the kernel's main work and
  /// whose code states none. Any other such loop runs OtherTrips times.
  TripCounts trips(unsigned MatrixTrips) const;

  /// For one iteration of \p Path, which is a loop or entryToExit().
  double cycles(const HotPath &Path, Scenario When) const;
  /// Of the whole kernel.
  double cycles(const TripCounts &Trips, const Scenario &When) const;
  double matrixCycles(const TripCounts &Trips) const;

  /// Either of those under each memory condition.
  ByCondition range(const auto &Timed, const Residency &Waves) const {
    ByCondition Cycles;
    for (const MemoryCondition C : MemoryConditions)
      Cycles[C] = cycles(Timed, {Waves, C});
    return Cycles;
  }

  /// How many iterations of each loop to add to the path from entry to exit. An
  /// inner loop gets only those that the walk of its nest lacks.
  std::vector<double> addedTrips(const TripCounts &Trips) const;
  /// \p Trips, with none for the outermost loops.
  TripCounts withoutLoops(TripCounts Trips) const;

  /// The whole kernel's sum of a figure that \p Of gives for one iteration.
  double sum(const TripCounts &Trips,
             llvm::function_ref<double(const HotPath &)> Of) const;

  /// How cycles() runs the simulator.
  Gpu modelFor(const HotPath &Path, const Scenario &When) const;
  static SimulationSetup setupFor(const HotPath &Path, Residency Waves);

private:
  const Kernel &K;
  ControlFlow Flow;
  std::vector<TimedLoop> Loops;
  TimedPath EntryToExit;

  mutable std::mutex Lock;
  mutable std::map<std::pair<const HotPath *, Scenario>, double> Simulated;
};

} // namespace coexec

#endif // COEXEC_JUDGE_KERNELTIMING_H
