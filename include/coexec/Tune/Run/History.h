//===- History.h - Compares one run with another ----------------*- C++ -*-===//
//
// A run is reduced to one cost for each series, such as "attention.hip on
// gfx950 at N=4096, best candidate". Two runs are compared series by series.
// With a threshold of 2% and an old interval of 99 to 101 us:
//
//   102 to 104 us   no difference, since 102 is within 2% of 101
//   104 to 106 us   regressed
//   a failure       broken
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RUN_HISTORY_H
#define COEXEC_TUNE_RUN_HISTORY_H

#include "coexec/Tune/Run/Ranking.h"
#include "coexec/Tune/Store/Store.h"

namespace coexec::tune {

/// The runs with one label, such as a job array's shards, which users see as
/// one run. Oldest first.
using RunGroup = std::vector<Run>;

/// Sorted by the date of each group's last run.
llvm::Expected<std::vector<RunGroup>> readRuns(Store &Db);

llvm::Expected<std::vector<Result>> resultsOf(Store &Db, const RunGroup &R);

/// \p Name is a label, a run's name, a toolchain's name or "last". Returns the
/// newest match, or with a suffix "~N" the Nth match before that.
llvm::Expected<const RunGroup *> pickRun(llvm::ArrayRef<RunGroup> All,
                                         llvm::StringRef Name);

/// Identifies a cost that is comparable between runs.
struct Series {
  std::string Gpu;
  std::string Source;
  std::string Kernel;
  std::string Size;
  std::string Conditions; ///< The device and method; empty if modelled.
  std::string Track;      ///< "stock", "coexec" or "best".

  auto operator<=>(const Series &) const = default;
  Basis basis() const {
    return Conditions.empty() ? Basis::Modelled : Basis::Measured;
  }
};

/// In microseconds if measured, or else in cycles per 100 of matrix work, which
/// unrolling does not change. Empty if the candidate failed.
using Cost = std::optional<Estimate>;
using Costs = std::map<Series, Cost>;

Costs costsOf(llvm::ArrayRef<Result> Results);

/// Runs may have named one source differently, as k.hip and /home/k.hip do.
/// Gives each source of \p Old that \p New lacks the name there whose path ends
/// most like it, if that is clear and the kernel is the same.
Costs withSourcesOf(const Costs &New, const Costs &Old);

enum class CostChange { Same, Improved, Regressed, Broken, Added, Missing };
constexpr auto enumNames(CostChange) {
  return std::array{"no difference", "improved", "regressed",
                    "broken",        "new",      "missing"};
}

struct Difference {
  Series Of;
  Cost Old;
  Cost New;
  CostChange Change = CostChange::Same;

  bool isBad() const {
    return Change == CostChange::Regressed || Change == CostChange::Broken;
  }
};

/// A change counts if the intervals are more than the fraction \p Threshold
/// apart. An interval covers the noise within a run, but not that between days.
std::vector<Difference> compareCosts(const Costs &Old, const Costs &New,
                                     double Threshold);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_HISTORY_H
