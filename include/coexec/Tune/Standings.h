//===- Standings.h - Who won ------------------------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_STANDINGS_H
#define COEXEC_TUNE_STANDINGS_H

#include "coexec/Tune/Result.h"
#include "coexec/Tune/Statistics.h"

namespace coexec::tune {

/// All that is known of one candidate for one kernel.
struct Entry {
  const Result *Built = nullptr;
  std::vector<const Result *> Timings = {}; ///< One for each size.

  llvm::StringRef name() const { return Built->Candidate; }
  const Result *timingAt(llvm::StringRef Size) const;
  /// Its first result that is not Ok.
  const Result *failure() const;
  /// Whether it ran and did harm.
  bool isDisqualified() const;
};

/// Points into the results that it was made from.
struct Contest {
  std::vector<Entry> Entries; ///< Stock first.

  const Entry &stock() const { return Entries.front(); }
  const Result &subject() const { return *stock().Built; }
  Basis basis() const {
    return stock().Timings.empty() ? Basis::Modelled : Basis::Measured;
  }

  /// The first entry with the same code object, which stands for them all.
  const Entry &original(const Entry &E) const;
  /// In matrix efficiency; empty where the model has nothing to judge.
  std::optional<double> modelledGain(const Entry &E) const;
  /// The geometric mean over sizes; empty unless it was timed at them all.
  std::optional<double> measuredGain(const Entry &E) const;
  /// Why the model rules \p E out, however fast its loops.
  llvm::StringRef objectionTo(const Entry &E) const;

  /// Up to \p Budget distinct candidates that are worth a GPU's time.
  std::vector<const Entry *> shortlist(unsigned Budget) const;
  /// Stock, unless another is clearly better.
  const Entry &winner() const;
};

/// Groups by source, kernel and GPU. A later result replaces an earlier one.
std::vector<Contest> holdContests(llvm::ArrayRef<Result> Results);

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

ModelError modelErrorOver(llvm::ArrayRef<Contest> Contests);

} // namespace coexec::tune

#endif // COEXEC_TUNE_STANDINGS_H
