//===- Resources.h - What a function takes of a SIMD ------------*- C++ -*-===//

#ifndef COEXEC_JUDGE_RESOURCES_H
#define COEXEC_JUDGE_RESOURCES_H

#include "coexec/Model/Occupancy.h"
#include <string>

namespace coexec {

struct Resources {
  Resources() = default;
  Resources(const Gpu &G, const Launch &L, unsigned VectorRegisters,
            uint64_t ScratchBytes);

  unsigned VectorRegisters = 0;
  unsigned Agprs = 0; ///< Those among them. Only the plugin counts them.
  uint64_t ScratchBytes = 0;
  Launch Launched;
  Residency Waves; ///< Under the likeliest launch.
  /// The most vector registers that cost no wave.
  unsigned RegisterLimit = std::numeric_limits<int16_t>::max();
  /// Set only if a callee's VGPRs or AGPRs may add to those of the other file.
  std::optional<RegisterCounts> BesideUnknownCallee;
};

/// How \p Ours spills more than \p Allowed or fits fewer waves; empty if it
/// does neither.
std::string findExcess(const Resources &Ours, const Resources &Allowed);

inline bool fitsAsWell(const Resources &Ours, const Resources &Allowed) {
  return findExcess(Ours, Allowed).empty();
}

} // namespace coexec

#endif // COEXEC_JUDGE_RESOURCES_H
