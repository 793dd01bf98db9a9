//===- Planner.h - Searches for a change to each region ---------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_DRIVER_PLANNER_H
#define COEXEC_PLUGIN_DRIVER_PLANNER_H

#include "coexec/Plugin/Driver/Plan.h"

namespace coexec {

/// The builder for one stage of \p Function, with the plan's register budget.
RegionBuilder builderFor(const Site &Function, const Plan &Planned,
                         const Resources &Used);

/// Serves one stage of one function, and changes nothing in it.
class Planner {
public:
  Planner(const Site &Function, const Plan &Planned, const Resources &Used,
          llvm::ArrayRef<MachineRegion> Regions);

  /// \p At must be the site of region \p Index.
  RegionPlan plan(const Site &At, size_t Index) const;

private:
  std::string findObstacle(const MachineRegion &Where) const;
  size_t rankOf(size_t Index) const;

  const Plan &Planned;
  RegionBuilder Builder;
  double FunctionSize;
  bool HasMatrixLoop;
  std::vector<double> Shares; ///< Of the search budget, for each region.
};

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_PLANNER_H
