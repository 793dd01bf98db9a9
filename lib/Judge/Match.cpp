//===- Match.cpp - Two builds of a function, doing the same work ----------===//

#include "coexec/Judge/Match.h"

using namespace llvm;

namespace coexec {
namespace {

/// Pairs the loops of one kind in the order in which they run, since a build
/// may lay them out in another. If the builds have different numbers of them,
/// it adds none and returns false.
bool pairLoops(Match &M, bool AreOutermost, bool HaveMatrixWork) {
  const auto LoopsOf = [&](const KernelTiming &Build) {
    SmallVector<const TimedLoop *> Loops;
    for (const TimedLoop &L : Build.loops())
      if (L.isOutermost() == AreOutermost &&
          (L.MatrixCycles != 0) == HaveMatrixWork)
        Loops.push_back(&L);
    sort(Loops, [](const TimedLoop *A, const TimedLoop *B) {
      return std::pair(B->Of->LaterNests, A) < std::pair(A->Of->LaterNests, B);
    });
    return Loops;
  };
  const auto Ours = LoopsOf(M.Ours);
  const auto Theirs = LoopsOf(M.Theirs);
  if (Ours.size() != Theirs.size())
    return false;
  for (const auto [Mine, Other] : zip_equal(Ours, Theirs))
    M.Loops.push_back({*Mine, *Other});
  return true;
}

void equaliseWork(Match &M) {
  SmallVector<double *> OfMatrixLoops;
  for (const LoopPair &Pair : M.Loops) {
    double &Trips = M.OurTrips[&Pair.Ours - M.Ours.loops().data()];
    if (Pair.Ours.isOutermost() &&
        !(Pair.Ours.KnownTrips && Pair.Theirs.KnownTrips))
      Trips =
          Pair.scale() * M.TheirTrips[&Pair.Theirs - M.Theirs.loops().data()];
    if (Pair.isOutermostMatrixLoop())
      OfMatrixLoops.push_back(&Trips);
  }
  // What ours has peeled comes off all its matrix loops in proportion.
  const double Outside = M.Ours.matrixCycles(M.Ours.withoutLoops(M.OurTrips));
  const double Inside = M.Ours.matrixCycles(M.OurTrips) - Outside;
  const double Wanted = M.Theirs.matrixCycles(M.TheirTrips) - Outside;
  for (double *Trips : OfMatrixLoops)
    *Trips = Inside > 0 ? *Trips * Wanted / Inside : 0;
}

} // namespace

std::optional<Match> Match::of(const Contestant &Ours, const Contestant &Theirs,
                               unsigned MatrixTrips) {
  Match M{Ours.timing(MatrixTrips), Theirs.timing(MatrixTrips)};
  for (const bool HaveMatrixWork : {true, false}) {
    if (!pairLoops(M, /*AreOutermost=*/true, HaveMatrixWork))
      return std::nullopt;
    pairLoops(M, /*AreOutermost=*/false, HaveMatrixWork);
  }
  M.OurTrips = M.Ours.trips(MatrixTrips);
  M.TheirTrips = M.Theirs.trips(MatrixTrips);
  equaliseWork(M);
  return M;
}

} // namespace coexec
