//===- Ranking.h - Picks each kernel's best candidate -----------*- C++ -*-===//
//
// Stock wins unless a candidate is clearly better. The gain is measured if
// stock was timed, and else it is the judge's verdict that counts. For example:
//
//   stock              1.00
//   coexec             1.30   wins
//   max-ilp            1.40   ruled out, since it spills more than stock
//   coexec:effort=fast 1.301  a near tie, which goes to the simpler candidate
//
// A measured winner may spill, since its timing includes the cost. It must be
// faster at some size and slower at none.
//
// Right comes before fast. No winner has a violation that stock lacks, and one
// that mends a violation of stock's wins at any speed.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RUN_RANKING_H
#define COEXEC_TUNE_RUN_RANKING_H

#include "coexec/Tune/Run/Statistics.h"
#include "coexec/Tune/Store/Records.h"

namespace coexec::tune {

/// One candidate's results for one kernel.
struct CandidateResults {
  const Result *Compile = nullptr;
  std::vector<const Result *> Timings = {}; ///< One for each size.

  llvm::StringRef name() const { return Compile->Candidate; }
  const Result *timingAt(llvm::StringRef Size) const;
  /// The judge's, against stock. A compile that failed has an objection.
  const KernelVerdict &verdict() const;
  /// Its first result that is not Ok.
  const Result *failure() const;
  /// Whether it ran and misbehaved: wrong output, a fault or a hang.
  bool isDisqualified() const;
  /// Why its results may be wrong though it passed its checks; empty if not.
  llvm::StringRef uncompared() const;
  /// Whether it loses under the model, and was not checked in full. The replay
  /// may then have done other work than the program, so its timing does not
  /// overrule the model.
  bool losesUnchecked() const;
};

/// Every candidate's results for one kernel. It points into the array that
/// groupByKernel was given.
struct KernelResults {
  std::vector<CandidateResults> Candidates; ///< Stock first.

  const CandidateResults &stock() const { return Candidates.front(); }
  /// Stock's compile, which also names the source, kernel and GPU.
  const Result &baseline() const { return *stock().Compile; }
  Basis basis() const {
    return stock().Timings.empty() ? Basis::Modelled : Basis::Measured;
  }

  /// Candidates with the same code object are timed once, as the first of them.
  const CandidateResults &firstWithSameCode(const CandidateResults &Cand) const;
  /// Over all sizes: the geometric mean, or for recorded ones the ratio of the
  /// program's total times. Empty unless it was timed at them all.
  std::optional<double> measuredGain(const CandidateResults &Cand) const;
  /// Whether it ignores sched_barrier, unasked, and no GPU has compared its
  /// results with stock's.
  bool lacksComparison(const CandidateResults &Cand) const;

  /// Up to \p Budget distinct candidates that are worth a GPU's time. A
  /// timing overrules the model only where it is taken, so one that loses under
  /// the model is left out if the kernel \p HasUntimedShape.
  std::vector<const CandidateResults *>
  shortlist(unsigned Budget, bool HasUntimedShape = false) const;
  /// Stock, unless another is clearly better.
  const CandidateResults &winner() const;
};

/// Groups by source, kernel and GPU. A later result replaces an earlier one.
std::vector<KernelResults> groupByKernel(llvm::ArrayRef<Result> Results);

/// What all of a kernel's recorded launches cost with stock. It is in
/// microseconds if they were timed, and else in modelled cycles for each lane.
std::optional<double> recordedCost(const KernelResults &K);

/// A kernel's part of the recorded cost of all \p Kernels of its basis and GPU.
std::optional<double> shareOf(const KernelResults &K,
                              llvm::ArrayRef<KernelResults> Kernels);

/// Puts the costliest of the recorded kernels first.
void sortByCost(std::vector<KernelResults> &Kernels);

/// How far modelled gains are from measured ones, as fractions.
struct ModelError {
  size_t Timings = 0;
  double Mean = 0;
  double Worst = 0;

  void fields(auto &&Field) {
    Field("timings", Timings);
    Field("mean", Mean);
    Field("worst", Worst);
  }
};

ModelError modelErrorOver(llvm::ArrayRef<KernelResults> Kernels);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_RANKING_H
