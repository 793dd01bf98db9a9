//===- FunctionScheduler.h - Carries out a plan on a function ---*- C++ -*-===//

#ifndef COEXEC_PLUGIN_FUNCTIONSCHEDULER_H
#define COEXEC_PLUGIN_FUNCTIONSCHEDULER_H

#include "coexec/Check/Checker.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Plan.h"
#include "coexec/Plugin/RegionBuilder.h"

namespace coexec {

class FunctionScheduler {
public:
  FunctionScheduler(InstructionSet &Isa, const Settings &Asked, Plan &Planned,
                    bool IsTrial)
      : Isa(Isa), Asked(Asked), Planned(Planned), IsTrial(IsTrial),
        Repairs(Isa) {}

  InstructionSet &isa() const { return Isa; }
  const Settings &settings() const { return Asked; }

  RepairContext &repairs() {
    Repairs.Stock = Planned.StockCode.get();
    return Repairs;
  }

  /// Stock's post-RA scheduler would undo the order chosen before allocation.
  bool replacesStockPostRA() const { return Planned.BeforeAllocation; }

  /// Replays the orders of a plan that has had its trial, and else searches.
  /// Returns whether \p MF changed.
  bool run(Stage When, llvm::MachineFunction &MF, const Analyses &Facts);

  /// Holds the code that ships to the verifier, and to what its trial made.
  void verify(const llvm::MachineFunction &MF, llvm::AAResults &Aliases) const;

private:
  bool start(llvm::MachineFunction &MF);
  bool narrowBarriers(llvm::MachineFunction &MF) const;
  /// For what the checker finds; the real compile will find it again.
  void complain(const llvm::MachineFunction &MF,
                const llvm::Twine &Message) const;
  RegionPlan planRegion(const RegionBuilder &Builder,
                        const MachineRegion &Where, size_t Index,
                        double Share) const;
  /// Changes nothing unless the checker accepts every block's new order.
  bool apply(const MachineRegion &Where, RegionPlan &Chosen,
             const Checker &Judge, llvm::LiveIntervals *LIS) const;
  bool applyRotation(const MachineRegion &Where, RegionPlan &Chosen,
                     const Checker &Judge, const Analyses &Facts) const;
  void reject(const MachineRegion &Where, RegionPlan &Chosen,
              const Violation &Found) const;
  /// What is known of \p Where's seam as it comes in.
  Seam seamOf(const MachineRegion &Where, bool Allocated) const;

  InstructionSet &Isa;
  const Settings &Asked;
  Plan &Planned;
  bool IsTrial;
  bool Reordered = false;
  RepairContext Repairs;
  std::optional<RegisterCap> Cap; ///< In force between the two stages.
};

} // namespace coexec

#endif // COEXEC_PLUGIN_FUNCTIONSCHEDULER_H
