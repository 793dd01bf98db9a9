//===- Attribution.h - Why the matrix unit idles ----------------*- C++ -*-===//
//
// Each gap between two matrix instructions is charged to whatever the wave that
// ends it was doing meanwhile. That wave was always either stalled or issuing,
// so every idle cycle has exactly one cause.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_ATTRIBUTION_H
#define COEXEC_ANALYZE_ATTRIBUTION_H

#include "coexec/Model/Simulator.h"
#include <deque>
#include <map>
#include <optional>

namespace coexec {

enum class Cause : uint8_t {
  MemoryWait,
  LdsWait,
  ScalarWait,
  Barrier,
  MemoryQueue,
  LdsQueue,
  HazardPadding,
  Dependence,
  Vector,
  Transcendental,
  PackedMath,
  Copy,
  Spill,
  MemoryIssue,
  ScalarIssue,
  MatrixIssue,
};

/// Steps are indices into the loop's program.
struct Blame {
  Cause Why = Cause::ScalarIssue;
  unsigned Step = 0;
  std::optional<unsigned> Awaited; ///< The load that a wait is for.

  auto operator<=>(const Blame &) const = default;
};

/// Listens to one simulation.
class Attribution {
public:
  Attribution(llvm::ArrayRef<Step> Steps, unsigned Waves);

  /// Returns what the wave stalled on, if it did.
  std::optional<Blame> onIssue(const IssueEvent &Event);

  /// For each iteration. With no matrix work, every cycle is idle.
  std::map<Blame, double> idleCycles() const;

private:
  struct Interval {
    Cycle Begin;
    Cycle End;
    Blame Spent;
  };
  struct Transfer {
    unsigned Step;
    Cycle Done;
  };
  struct WaveRecord {
    std::deque<Interval> Recent;
    std::array<RingBuffer<Transfer, WaitCounts::MaxCount + 1>, NumCounters>
        Transfers;
  };

  Blame blameStall(const IssueEvent &Event) const;
  Blame blameWait(const IssueEvent &Event) const;
  Blame blameIssue(unsigned Index) const;
  void chargeGap(WaveRecord &Closer, Cycle End, bool Counts);

  llvm::ArrayRef<Step> Steps;
  unsigned MatrixCycles;
  std::vector<WaveRecord> Waves;
  unsigned LastVectorStep = 0;
  Cycle MatrixFree = 0;
  double Iterations = 0;
  std::map<Blame, double> Idle;
};

} // namespace coexec

#endif // COEXEC_ANALYZE_ATTRIBUTION_H
