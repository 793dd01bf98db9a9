//===- Plan.h - How one function is to be scheduled -------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_DRIVER_PLAN_H
#define COEXEC_PLUGIN_DRIVER_PLAN_H

#include "coexec/Plugin/Constraints/AccessOrder.h"
#include "coexec/Plugin/Driver/Proof.h"
#include "coexec/Plugin/Lowering/Resources.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "coexec/Verify/Baseline.h"

namespace coexec {

inline Overruled hintsOverruledBy(const Settings &Asked) {
  return Asked.OverruleHints == true ? Overruled::AllHints : Overruled::Nothing;
}

/// What the planner decided for one region.
struct RegionPlan {
  /// Of the instructions that it planned for; 0 until it has.
  uint64_t Fingerprint = 0;
  Decision Choice;
  /// Null if the region is left alone.
  std::shared_ptr<const Change> Edit;
  /// Null unless the change is more than a new order.
  const Transform *ProposedBy = nullptr;
  std::string WhyLeftAlone;
  std::string Trace;
  std::optional<Region> Dump; ///< Kept only if the user wants it saved.
};

/// The guard makes a plan, a trial compile fills in its regions, and the real
/// compile replays them.
struct Plan {
  /// Where its compile parts from stock's.
  Stage Start = Stage::AfterAllocation;
  bool BeforeAllocation = false;
  bool AfterAllocation = false;
  std::vector<const Transform *> Transforms;
  /// LLVM's strategy that orders the code first; empty for its default.
  llvm::StringRef StockStrategy;
  Overruled Hints = Overruled::Nothing;
  std::optional<Effort> Level; ///< Instead of the user's.
  unsigned Seed = 0;           ///< Of the search.
  bool MayPipeline = true;
  /// That distinct pointer arguments never overlap. Such code must not ship.
  bool AssumesRestrict = false;
  /// Vector registers kept free for the gaps that allocation leaves.
  int Reserve = 0;
  /// The occupancy that the search assumes, if not that of the likeliest
  /// launch.
  std::optional<Residency> SearchedWaves;

  /// What the result must not fall short of, once stock's trial has run.
  std::optional<Resources> Stock;
  std::shared_ptr<const verify::Baseline> StockCode;
  std::shared_ptr<const AccessPlaces> StockPlaces;
  /// The function before any scheduler, if the plan reorders before allocation.
  Recording Unscheduled;
  Callees Called;
  /// Whether its final code is to be compared with another compile's.
  bool IsCompared = false;

  std::array<std::vector<RegionPlan>, 2> Regions; ///< For each stage.
  /// Those of Transforms that have changed the function as a whole.
  std::vector<const Transform *> Applied;
  /// Whether such a change has put several iterations of a loop in one block.
  bool HasMixedIterations = false;
  /// Of the function at the end of its trial.
  std::optional<uint64_t> FinalFingerprint;

  bool reordersBeforeAllocation() const {
    return BeforeAllocation || !StockStrategy.empty();
  }
  bool keepsStockOrder() const {
    return !reordersBeforeAllocation() && !AfterAllocation;
  }
  bool covers(Stage When) const {
    return When == Stage::BeforeAllocation ? BeforeAllocation : AfterAllocation;
  }
  std::vector<RegionPlan> &regions(Stage When) {
    return Regions[static_cast<size_t>(When)];
  }
  /// Whether \p T has changed the code, and another plan could do without it.
  bool uses(const Transform *T) const;
  /// Whether we still know to which iteration each instruction belongs.
  bool knowsIterations(Stage When, bool IsInLoop) const;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_PLAN_H
