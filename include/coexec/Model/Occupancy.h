//===- Occupancy.h - How many waves share a SIMD ----------------*- C++ -*-===//

#ifndef COEXEC_MODEL_OCCUPANCY_H
#define COEXEC_MODEL_OCCUPANCY_H

#include "coexec/Model/Gpu.h"

namespace coexec {

/// The waves on one SIMD.
struct Residency {
  unsigned Groups = 1;        ///< Workgroups, which drift apart.
  unsigned WavesPerGroup = 1; ///< Of each, which meet at its barriers.
  /// Half of each group runs one barrier behind, as in ping-pong kernels.
  bool Staggered = false;

  unsigned waves() const { return Groups * WavesPerGroup; }
};

/// What bounds a kernel's residency, apart from its registers.
struct Launch {
  unsigned GroupSize = 0; ///< Work-items; 0 if unknown.
  unsigned LdsBytes = 0;
  unsigned MaxWaves = 0; ///< Per SIMD; 0 for the GPU's own limit.
};

/// AGPRs follow the VGPRs in one file, from a multiple of four.
unsigned vectorRegistersUsed(unsigned Vgprs, unsigned Agprs);

Residency residencyOf(const Gpu &G, const Launch &L, unsigned VectorRegisters);

/// The most vector registers with which \p Waves waves still fit.
unsigned vectorRegisterLimit(const Gpu &G, unsigned Waves);

} // namespace coexec

#endif // COEXEC_MODEL_OCCUPANCY_H
