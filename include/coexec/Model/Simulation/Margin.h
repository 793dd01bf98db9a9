//===- Margin.h - When a modelled gain counts -------------------*- C++ -*-===//
//
// The model is not exact, so code replaces its baseline only if it saves more
// than the model's noise. Where hardware has not confirmed a GPU's model, it
// must also save more than that model's error, Gpu::GainMargin. A loss always
// counts from the noise on.
//
// Against a loop of 1000 cycles, one of 985 is clearly faster where a workgroup
// has the SIMD to itself. Where several share it, the loop has to reach 970.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_SIMULATION_MARGIN_H
#define COEXEC_MODEL_SIMULATION_MARGIN_H

#include "coexec/Model/Occupancy.h"

namespace coexec {

/// The fraction of its cycles within which two versions of a loop cannot be
/// told apart. Workgroups that share a SIMD settle into a pattern of taking
/// turns, which a small change in timing can upset, so their noise is larger.
inline double modelNoise(const Residency &Waves) {
  return Waves.Groups > 1 ? 0.03 : 0.01;
}

/// Both counts are for the same work. \p Waves is the baseline's residency.
inline bool isClearlyFaster(double Cycles, double BaselineCycles,
                            const Residency &Waves) {
  return Cycles <= BaselineCycles * (1 - modelNoise(Waves));
}

/// The same rule as a ratio: the least BaselineCycles / Cycles that passes.
inline double minimumGain(const Residency &Waves) {
  return 1 / (1 - modelNoise(Waves));
}

/// The least such ratio for which code replaces its baseline on \p G.
inline double minimumGain(const Gpu &G, const Residency &Waves) {
  return std::max(minimumGain(Waves), 1 + G.GainMargin / 100.0);
}

} // namespace coexec

#endif // COEXEC_MODEL_SIMULATION_MARGIN_H
