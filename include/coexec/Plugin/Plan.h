//===- Plan.h - How one function is to be scheduled -------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_PLAN_H
#define COEXEC_PLUGIN_PLAN_H

#include "coexec/Plugin/Resources.h"
#include "coexec/Schedule/Search/Search.h"
#include "coexec/Verify/Baseline.h"

namespace coexec {

enum class Stage : uint8_t { BeforeAllocation, AfterAllocation };

/// What became of one region.
struct RegionPlan {
  /// Of the instructions that the order is for.
  uint64_t Fingerprint = 0;
  Decision Choice;
  std::string Declined; ///< Why it was left alone, if it was.
  std::string Trace;
  std::optional<Region> Dump; ///< Kept only if the user wants it saved.
};

/// A trial compile fills in the regions, and the real compile replays them.
struct Plan {
  /// Where its compile parts from stock's.
  Stage Start = Stage::AfterAllocation;
  bool BeforeAllocation = false;
  bool AfterAllocation = false;
  /// Lets global loads cross the barriers that provably guard only LDS.
  bool NarrowsBarriers = false;
  bool MayRotate = false;
  std::optional<Effort> Level; ///< Instead of the user's.
  /// What the result must not fall short of, once stock's trial has run.
  std::optional<Resources> Stock;
  std::shared_ptr<const verify::Baseline> StockCode;
  /// Vector registers kept free for the gaps that allocation leaves.
  int Margin = 0;

  std::array<std::vector<RegionPlan>, 2> Regions;
  /// Orders from an attempt with a looser budget, to start from.
  std::vector<RegionPlan> Earlier;

  /// Of the function at the start and at the end of its trial.
  uint64_t StartFingerprint = 0;
  std::optional<uint64_t> FinalFingerprint;

  bool keepsStockOrder() const { return !BeforeAllocation && !AfterAllocation; }
  bool covers(Stage When) const {
    return When == Stage::BeforeAllocation ? BeforeAllocation : AfterAllocation;
  }
  bool rotates() const {
    return llvm::any_of(Regions.front(), [](const RegionPlan &Region) {
      return Region.Declined.empty() && Region.Choice.rotates();
    });
  }
  std::vector<RegionPlan> &regions(Stage When) {
    return Regions[static_cast<size_t>(When)];
  }
};

/// Whether \p Ours spills no more than \p Stock, and fits as many waves.
inline bool fitsAsWell(const Resources &Ours, const Resources &Stock) {
  return Ours.ScratchBytes <= Stock.ScratchBytes &&
         Ours.Waves.waves() >= Stock.Waves.waves();
}

} // namespace coexec

#endif // COEXEC_PLUGIN_PLAN_H
