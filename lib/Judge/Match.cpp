//===- Match.cpp - Two builds of a function, doing the same work ----------===//

#include "coexec/Judge/Match.h"

using namespace llvm;

namespace coexec {
namespace {

/// Pairs the loops of one kind in layout order. If the builds have different
/// numbers of them, it adds none and returns false.
bool pairLoops(Match &M, bool AreOutermost, bool HaveMatrixWork) {
  const auto IsOfKind = [&](const TimedLoop &L) {
    return L.IsOutermost == AreOutermost &&
           (L.MatrixCycles != 0) == HaveMatrixWork;
  };
  const auto Ours = make_filter_range(M.Ours.loops(), IsOfKind);
  const auto Theirs = make_filter_range(M.Theirs.loops(), IsOfKind);
  if (range_size(Ours) != range_size(Theirs))
    return false;
  for (const auto &[Mine, Other] : zip_equal(Ours, Theirs))
    M.Loops.push_back({Mine, Other});
  return true;
}

void equaliseWork(Match &M) {
  M.OurTrips.assign(M.Ours.loops().size(), 0);
  const double Total = M.Theirs.matrixCycles(M.TheirTrips);
  const double InTheirLoops =
      Total - M.Theirs.matrixCycles(TripCounts(M.TheirTrips.size(), 0));
  const double InOurLoops = Total - M.Ours.matrixCycles(M.OurTrips);
  for (const LoopPair &Pair : M.Loops) {
    const double Trips = M.TheirTrips[&Pair.Theirs - M.Theirs.loops().data()];
    M.OurTrips[&Pair.Ours - M.Ours.loops().data()] =
        Trips == 0 || Pair.Theirs.MatrixCycles == 0
            ? Trips
            : Trips * Pair.scale() * InOurLoops / InTheirLoops;
  }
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
  M.TheirTrips = M.Theirs.trips(MatrixTrips);
  equaliseWork(M);
  return M;
}

} // namespace coexec
