//===- History.h - Runs, and how they differ --------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_HISTORY_H
#define COEXEC_TUNE_HISTORY_H

#include "coexec/Tune/Standings.h"
#include "coexec/Tune/Store.h"

namespace coexec::tune {

/// The records with one label, such as a job array's shards. Oldest first.
using WholeRun = std::vector<Run>;

/// The one that ended first comes first.
llvm::Expected<std::vector<WholeRun>> readRuns(Store &Memory);

llvm::Expected<std::vector<Result>> resultsOf(Store &Memory, const WholeRun &R);

/// \p Name is a label, a run's name, a toolchain's or "last". It takes the
/// newest that fits, or with "~N" after it the Nth before that.
llvm::Expected<const WholeRun *> pickRun(llvm::ArrayRef<WholeRun> All,
                                         llvm::StringRef Name);

/// What can be followed from one run to the next.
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

enum class Change { Same, Improved, Regressed, Broken, Added, Missing };
constexpr auto enumNames(Change) {
  return std::array{"no difference", "improved", "regressed",
                    "broken",        "new",      "missing"};
}

struct Difference {
  Series Of;
  Cost Old;
  Cost New;
  Change Is = Change::Same;

  bool isBad() const { return Is == Change::Regressed || Is == Change::Broken; }
};

/// A change counts if the intervals are apart by more than \p Threshold, a
/// fraction: they cannot show what differs from one day to the next.
std::vector<Difference> compareCosts(const Costs &Old, const Costs &New,
                                     double Threshold);

} // namespace coexec::tune

#endif // COEXEC_TUNE_HISTORY_H
