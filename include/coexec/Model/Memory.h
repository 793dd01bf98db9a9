//===- Memory.h - The conditions that memory may be in ----------*- C++ -*-===//
//
// The time of a global access depends on the data, on what the caches hold and
// on the other compute units, and code shows none of these. So the model gives
// a range: each loop is timed under three conditions.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_MEMORY_H
#define COEXEC_MODEL_MEMORY_H

#include "coexec/Model/Gpu.h"
#include <array>

namespace coexec {

enum class MemoryCondition : uint8_t {
  Cached,  ///< Every access hits in a cache, at one latency.
  Typical, ///< Most do. This is the best single estimate.
  Hbm,     ///< None does, and all compute units share the bandwidth equally.
};

constexpr std::array MemoryConditions = {
    MemoryCondition::Cached, MemoryCondition::Typical, MemoryCondition::Hbm};

/// A figure for each condition.
struct ByCondition : std::array<double, MemoryConditions.size()> {
  double &operator[](MemoryCondition C) { return at(static_cast<size_t>(C)); }
  double operator[](MemoryCondition C) const {
    return at(static_cast<size_t>(C));
  }
  double typical() const { return (*this)[MemoryCondition::Typical]; }
  double geometricMean() const;
};

/// Part of the JSON and model file formats, so it cannot change.
llvm::StringRef nameOf(MemoryCondition C);

/// Returns \p G with its memory in condition \p C.
Gpu under(Gpu G, MemoryCondition C);

} // namespace coexec

#endif // COEXEC_MODEL_MEMORY_H
