//===- Applier.h - Carries out a plan on a function -------------*- C++ -*-===//
//
// A trial compile and the real one run the same applier. The trial's plan has
// no regions yet, so the applier asks the planner and records the answers. The
// real compile finds them there, and never searches.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_APPLIER_H
#define COEXEC_PLUGIN_DRIVER_APPLIER_H

#include "coexec/Plugin/Driver/Reporter.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Host/TemporaryAttribute.h"
#include "llvm/CodeGen/LiveRegMatrix.h"

namespace coexec {

class Applier {
public:
  Applier(InstructionSet &Isa, const Settings &Asked, Plan &Planned,
          Reporter &Events)
      : Isa(Isa), Asked(Asked), Planned(Planned), Events(Events), Repairs(Isa) {
  }

  RepairContext &repairs() {
    Repairs.Stock = Planned.StockCode.get();
    return Repairs;
  }

  bool skips(const Repair &Mend) const {
    return llvm::is_contained(Asked.SkippedRepairs, Mend.Name);
  }

  /// Stock's post-RA scheduler would undo the order chosen before allocation.
  bool replacesStockPostRA() const { return Planned.BeforeAllocation; }

  /// Call ahead of that scheduler, if it runs.
  void preparePostRA(llvm::MachineFunction &MF);

  /// Call ahead of stock's pre-RA scheduler.
  void prepare(llvm::MachineFunction &MF);

  /// Returns whether \p MF changed.
  bool run(Stage When, llvm::MachineFunction &MF, const Analyses &Facts);

  /// Call once LLVM has inserted the masks of whole-wave code.
  void noteMasks(const llvm::MachineFunction &MF);
  /// Call just ahead of LLVM's allocator of vector registers.
  void allocate(llvm::MachineFunction &MF, llvm::LiveIntervals &LIS,
                llvm::LiveRegMatrix &Matrix) const;
  /// Call once all registers are allocated.
  void noteAllocation(const llvm::MachineFunction &MF) { Owed.end(MF); }
  const Proof &proof() const { return Owed; }

  /// Proves the code that ships, unless it is what its trial has proven.
  void prove(const llvm::MachineFunction &MF, llvm::AAResults &Aliases) const;
  /// Holds that code to the verifier.
  void verify(const llvm::MachineFunction &MF, llvm::AAResults &Aliases) const;

private:
  bool transform(Stage When, llvm::MachineFunction &MF, const Analyses &Facts);
  bool transformFunction(const Site &At);
  bool transformRegions(Stage When, const Site &Function);
  bool transformScheduledLoops(Stage When, const Site &Function,
                               const Resources &Used);
  bool checkAndApply(const Transform &By, const std::unique_ptr<Change> &Edit,
                     const Site &At);
  /// Returns why the region is left alone; empty if it is not.
  std::string carryOut(const RegionPlan &Chosen, const Site &At);

  InstructionSet &Isa;
  const Settings &Asked;
  Plan &Planned;
  Reporter &Events;
  bool HasChanged = false; ///< Whether the function is no longer stock's.
  Proof Owed;
  bool AwaitsMasks = false; ///< The proof goes on once LLVM has inserted them.
  RepairContext Repairs;
  std::optional<TemporaryAttribute> Strategy; ///< Until the first stage.
  /// These two are in force between the two stages.
  std::optional<TemporaryAttribute> Cap;
  std::optional<TemporaryAttribute> AgprShare;
  std::optional<PinnedStores> Pinned; ///< In force until the second stage.
};

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_APPLIER_H
