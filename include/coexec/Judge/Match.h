//===- Match.h - Two builds of a function, doing the same work --*- C++ -*-===//
//
// A build may have unrolled a loop, or peeled trips off it for a software
// pipeline, so equal trip counts need not mean equal work. Ours gets the trips
// that give it as much matrix work as theirs. If their loop has 64 cycles of it
// and runs 32 times:
//
//   ours                      trips
//   unrolled twice            16
//   with one trip peeled      31
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_JUDGE_MATCH_H
#define COEXEC_JUDGE_MATCH_H

#include "coexec/Judge/Contestant.h"

namespace coexec {

struct LoopPair {
  const TimedLoop &Ours;
  const TimedLoop &Theirs;

  /// Our iterations for one of theirs.
  double scale() const {
    return Theirs.MatrixCycles == 0 ? 1
                                    : Theirs.MatrixCycles / Ours.MatrixCycles;
  }
  bool isOutermostMatrixLoop() const {
    return Theirs.isOutermost() && Theirs.MatrixCycles != 0;
  }
};

struct Match {
  /// Empty if their outermost loops cannot be paired.
  static std::optional<Match>
  of(const Contestant &Ours, const Contestant &Theirs, unsigned MatrixTrips);

  const KernelTiming &Ours;
  const KernelTiming &Theirs;
  /// The outermost loops, and the inner ones unless a build has unrolled some.
  std::vector<LoopPair> Loops = {};
  TripCounts OurTrips = {};
  TripCounts TheirTrips = {};
};

} // namespace coexec

#endif // COEXEC_JUDGE_MATCH_H
