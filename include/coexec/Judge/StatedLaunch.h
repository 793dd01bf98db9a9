//===- StatedLaunch.h - What the user says of a launch ----------*- C++ -*-===//
//
// Code does not show its dynamic LDS, its block size or most trip counts. What
// nobody states stays a range, and a winner must lose nowhere in it.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_JUDGE_STATEDLAUNCH_H
#define COEXEC_JUDGE_STATEDLAUNCH_H

#include "coexec/Code/HotPath.h"
#include "coexec/Model/Occupancy.h"
#include "coexec/Support/LaunchBound.h"

namespace coexec {

/// How often a matrix loop runs, if the code does not say. There is no upper
/// end to keep, since no loop of a winner may be slower.
struct TripRange {
  static constexpr unsigned Most = 1000000;
  /// Completes "must be ..." in an error.
  static constexpr llvm::StringRef Syntax =
      "a count from 1 to 1000000, or a range such as 4-64";

  unsigned Least = 4;
  unsigned Likeliest = NominalTrips;

  /// The likeliest count of a range is the geometric mean of its ends.
  static std::optional<TripRange> parse(llvm::StringRef Text);
};

struct StatedLaunch {
  std::optional<unsigned> DynamicLds = {}; ///< Bytes.
  /// Instead of DynamicLds, the static and dynamic LDS together.
  std::optional<unsigned> LdsBytes = {};
  std::optional<unsigned> BlockSize = {}; ///< Work-items.
  std::optional<TripRange> Trips = {};
  /// The most waves that will share a SIMD; 0 if as many as fit.
  unsigned MaxWaves = 0;
  /// The waves that share a SIMD, whether or not they fit, and how many of them
  /// belong to one workgroup.
  std::optional<unsigned> Waves = {};
  std::optional<unsigned> WavesPerGroup = {};
  /// Read from the IR, since a code object gives only the largest block size.
  std::optional<LaunchBound> Bound = {};

  /// Narrows what the code allows to what is stated.
  Launch narrow(Launch Allowed) const;
};

} // namespace coexec

#endif // COEXEC_JUDGE_STATEDLAUNCH_H
