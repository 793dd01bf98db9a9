//===- Report.h - Where a kernel's cycles go --------------------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_REPORT_H
#define COEXEC_ANALYZE_REPORT_H

#include "coexec/Analyze/Attribution.h"
#include "coexec/Analyze/Trace/Measurement.h"
#include "coexec/Judge/Contestant.h"

namespace coexec {

/// To the precision that every report gives.
double roundToParts(double Cycles);

struct ReportOptions {
  StatedLaunch Stated = {};
  BranchOdds Odds = {};
};

struct Loss {
  Blame Where;
  double Cycles = 0;
};

/// The losses with one cause, largest first.
struct CauseTotal {
  Cause Why = Cause::ScalarIssue;
  double Cycles = 0;
  std::vector<Loss> Losses;
};

struct TimedIssue {
  IssueEvent Event;
  std::optional<Blame> Stalled;
};

/// Cycles are modelled, and for one iteration of one wave under typical memory.
/// They are multiples of 1/64, so that they add up exactly in floating point.
/// Blames and events name an instruction by its position in Body.
/// A whole kernel is described as a loop whose iteration is one wave.
struct LoopReport {
  const Kernel *Owner = nullptr;
  size_t Place = 0;           ///< Among the loops that the judge has timed.
  std::vector<unsigned> Body; ///< Indices into the kernel, in layout order.
  std::vector<double> Runs;   ///< How often each of them runs in an iteration.
  /// What is timed: the steps of WalkIterations iterations, and the position in
  /// Body of each.
  StepList Steps;
  std::vector<unsigned> Walk;
  unsigned WalkIterations = 1;
  unsigned Blocks = 1;
  Residency Waves;
  unsigned LdsBytes = 0; ///< Of a workgroup.
  bool InExpertMode = false;
  bool IsOutermost = true; ///< No nest's cycles include it.
  /// How often it runs once it is entered, in the whole kernel's figure.
  double Trips = 0;
  double CyclesInKernel = 0; ///< If it is outermost; with its inner loops'.
  bool HasKnownTrips = false;
  bool IsWholeKernel = false;
  double MatrixCycles = 0;
  double IdleCycles = 0;
  ByCondition Range; ///< Its typical figure is cycles().
  ResourceBound Bound;
  std::vector<CauseTotal> Causes; ///< Largest first.
  /// For each instruction of Body, the cycles for which its wave stalls before
  /// one issue of it, on average.
  std::vector<double> Stalls;
  std::string MoreWaves; ///< How its kernel could fit more, if that would gain.
  std::vector<std::string> Caveats;        ///< What its own figures leave out.
  std::optional<LoopMeasurement> Measured; ///< If a trace shows it running.

  double cycles() const { return MatrixCycles + IdleCycles; }
  double efficiency() const {
    return MatrixCycles == 0 ? 0 : MatrixCycles / cycles();
  }
  const Listing &line(unsigned Step) const { return Owner->Lines[Body[Step]]; }
  /// The compiler's own instructions, such as waits, may have no source line.
  /// This is the next one in the loop that has.
  const Listing &sourceNear(unsigned Step) const;
  const Operation &op(unsigned Step) const {
    return Owner->Code[Body[Step]].Op;
  }
};

struct HazardReport {
  const Listing *Matrix = nullptr;
  const Listing *Victim = nullptr;
  unsigned Missing = 0;
};

struct KernelReport {
  std::shared_ptr<const Contestant> Judged; ///< Owns what the rest points into.
  const Kernel *Subject = nullptr;
  unsigned LdsBytes = 0;
  Residency Waves;
  /// From entry to exit. A fragment has none.
  std::optional<LoopReport> Whole;
  std::vector<LoopReport> Loops; ///< Most matrix work first.
  std::vector<LoopReport> Nests; ///< Each with its inner loops; likewise.
  std::vector<HazardReport> Hazards;
  std::vector<std::string> Caveats;          ///< What the figures leave out.
  std::optional<KernelMeasurement> Measured; ///< If there is a trace.

  /// The loops and nests that no other holds, by which two builds compare even
  /// if one has unrolled inner loops. Most matrix work first.
  std::vector<const LoopReport *> outermost() const;
  /// The part of the whole kernel's cycles that no loop's trips account for.
  double cyclesOutsideLoops() const;
  /// What a timeline shows: the loops, or the whole kernel if it has none.
  llvm::ArrayRef<LoopReport> timelines() const;
  /// Two iterations of one of those in steady state, from cycle 0. They take
  /// far more memory than its report, so each call simulates them anew.
  std::vector<TimedIssue> eventsOf(const LoopReport &Loop) const;
};

/// What neither the figures nor the verifier can cover.
std::vector<std::string> findCaveats(const Kernel &K);

KernelReport analyse(Kernel K, const ReportOptions &Options);

/// Returns \p Loop with the cycles, causes and stalls that it has under \p G,
/// which differs from its own model only in latencies and transfer rates.
LoopReport retime(LoopReport Loop, const Gpu &G);

} // namespace coexec

#endif // COEXEC_ANALYZE_REPORT_H
