//===- Attribution.h - Why the matrix unit idles ----------------*- C++ -*-===//
//
// A gap between two matrix instructions ends when some wave issues the second.
// During the gap that wave was always either stalled or issuing something else,
// so charging the gap to what it did gives each idle cycle exactly one cause.
//
// Suppose that the matrix unit is free from cycle 8:
//
//   cycles 6-7    v_add_f32           not charged: the unit was still busy
//   cycles 8-9    v_exp_f32           2 cycles to Transcendental
//   cycles 10-14  s_waitcnt, stalled  5 cycles to LdsWait, with the load
//   cycle  15     s_waitcnt           1 cycle to ScalarIssue
//   cycle  16     v_mfma              ends the gap of 8 cycles
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_ATTRIBUTION_H
#define COEXEC_ANALYZE_ATTRIBUTION_H

#include "coexec/Model/Simulation/Simulator.h"
#include <deque>
#include <map>
#include <optional>

namespace coexec {

/// Advice.cpp has a row for each, in this order.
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
  Interlock,
  Branch,
};

/// A cause, and the instruction at which it arose. Step and Awaited are indices
/// into the loop's steps.
struct Blame {
  Cause Why = Cause::ScalarIssue;
  unsigned Step = 0;
  std::optional<unsigned> Awaited; ///< The load that a wait is for.

  auto operator<=>(const Blame &) const = default;
};

/// Takes the issue events of one simulation, in order of time.
class Attribution {
public:
  Attribution(llvm::ArrayRef<Step> Steps, unsigned Waves);

  /// Returns what the wave stalled on, if it did.
  std::optional<Blame> onIssue(const IssueEvent &Event);

  /// The mean for one iteration. With no matrix work, every cycle is idle.
  std::map<Blame, double> idleCycles() const;

private:
  struct Interval {
    Cycle Begin;
    Cycle End;
    Blame Charge;
  };
  struct PendingAccess {
    unsigned Step;
    Cycle Done;
  };
  struct WaveRecord {
    std::deque<Interval> SinceLastMatrix;
    std::array<RingBuffer<PendingAccess, WaitCounts::MaxCount + 1>, NumCounters>
        Accesses;
  };

  Blame blameStall(const IssueEvent &Event) const;
  Blame blameWait(const IssueEvent &Event) const;
  Blame blameIssue(unsigned Index) const;
  void chargeGap(WaveRecord &Wave, Cycle End, bool IsMeasured);

  llvm::ArrayRef<Step> Steps;
  unsigned MatrixCycles;
  std::vector<WaveRecord> Waves;
  unsigned LastVectorStep = 0;
  Cycle MatrixFreeAt = 0;
  double Iterations = 0;
  std::map<Blame, double> Idle;
};

} // namespace coexec

#endif // COEXEC_ANALYZE_ATTRIBUTION_H
