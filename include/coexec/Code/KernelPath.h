//===- KernelPath.h - What a wave runs from entry to exit -------*- C++ -*-===//
//
// The path has one trip of each loop that it reaches, so that the waits between
// a prologue, a loop and an epilogue are timed. The other trips are timed
// apart, in steady state. They are only followed here, for what constants say
// of them. The first of these rules that applies decides a branch:
//
//   1. A condition that follows from constants.
//   2. The exit of a loop is not taken until the trip is complete.
//   3. Odds that the caller gives.
//   4. A branch that skips code when no lane is active does not skip.
//   5. It goes the way that has more work ahead, and so past an early return.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CODE_KERNELPATH_H
#define COEXEC_CODE_KERNELPATH_H

#include "coexec/Code/HotPath.h"

namespace coexec {

struct KernelPath {
  std::vector<unsigned> Instructions; ///< In the order of issue.
  /// What was given, and the trips and odds that follow from constants.
  Assumptions Found;
};

KernelPath findKernelPath(const ControlFlow &Flow, const Assumptions &Given);

} // namespace coexec

#endif // COEXEC_CODE_KERNELPATH_H
