//===- Memory.cpp - The conditions that memory may be in ------------------===//

#include "coexec/Model/Memory.h"
#include <algorithm>
#include <cmath>

using namespace llvm;

namespace coexec {

double ByCondition::geometricMean() const {
  static_assert(MemoryConditions.size() == 3);
  return std::cbrt(at(0) * at(1) * at(2));
}

StringRef nameOf(MemoryCondition C) {
  static constexpr std::array<StringRef, MemoryConditions.size()> Names = {
      "cached", "typical", "hbm"};
  return Names[static_cast<size_t>(C)];
}

// A model file may change the typical figures alone. The other two conditions
// then give way, so that they stay on either side of it.
Gpu under(Gpu G, MemoryCondition C) {
  const MemoryTiming Typical = G.Memory;
  if (C == MemoryCondition::Cached) {
    const MemoryTiming &Own = G.CachedMemory;
    G.Memory = {std::min(Own.Latency, Typical.Latency), Own.Spread,
                std::max(Own.Bandwidth, Typical.Bandwidth),
                std::min(Own.ScratchLatency, Typical.ScratchLatency)};
  } else if (C == MemoryCondition::Hbm) {
    const MemoryTiming &Own = G.HbmMemory;
    G.Memory = {std::max(Own.Latency, Typical.Latency), Own.Spread,
                std::min(Own.Bandwidth, Typical.Bandwidth),
                std::max(Own.ScratchLatency, Typical.ScratchLatency)};
    if (Own.IdleLatency != 0)
      G.Memory.IdleLatency = std::max(Own.IdleLatency, Typical.Latency);
  }
  return G;
}

} // namespace coexec
