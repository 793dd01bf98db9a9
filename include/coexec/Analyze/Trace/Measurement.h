//===- Measurement.h - Measured figures beside modelled ---------*- C++ -*-===//
//
// On both sides, an instruction's stall is the time from the end of the issue
// of the wave's last traced instruction until its own issue:
//
//   - A trace splits that into idle time and stall, so the two are added.
//   - On CDNA a trace counts the issue of a wait, a barrier or s_nop as stall,
//     so that is taken off.
//   - The model charges a jump to the branch, and a trace to its target.
//   - An instruction without hits, such as s_wait_alu, is charged to the next.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_TRACE_MEASUREMENT_H
#define COEXEC_ANALYZE_TRACE_MEASUREMENT_H

#include <optional>
#include <string>
#include <vector>

namespace coexec {

/// Stalls are in clocks, for one issue.
struct InstructionMeasurement {
  double Runs = 0; ///< In an iteration.
  std::optional<double> Stall;
  std::optional<double> ModelledStall; ///< Empty if it is not on the hot path.
};

struct LoopMeasurement {
  double Iterations = 0; ///< Of all traced waves.
  unsigned Waves = 1;    ///< That are taken to have shared a SIMD.
  /// Bounds on the mean clocks for which a wave is in one iteration. They
  /// differ where instructions overlap and there are no time stamps. Stalls are
  /// then lower bounds too.
  double LeastWaveClocks = 0;
  double MostWaveClocks = 0;
  /// The model runs about as many instructions in an iteration as the GPU did.
  bool IsSamePath = true;
  std::vector<InstructionMeasurement> Instructions; ///< As in the loop's Body.

  bool isExact() const { return LeastWaveClocks == MostWaveClocks; }
  /// The SIMD's clocks for one iteration of one wave, as the model counts them.
  double leastClocks() const { return LeastWaveClocks / Waves; }
  double mostClocks() const { return MostWaveClocks / Waves; }
};

struct KernelMeasurement {
  std::string TracePath;
  std::vector<std::string> Notes; ///< What came from it, and what is assumed.
};

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_MEASUREMENT_H
