//===- FunctionScheduler.h - Carries out a plan on a function ---*- C++ -*-===//

#ifndef COEXEC_PLUGIN_FUNCTIONSCHEDULER_H
#define COEXEC_PLUGIN_FUNCTIONSCHEDULER_H

#include "coexec/Check/Checker.h"
#include "coexec/Plugin/Plan.h"
#include "coexec/Plugin/RegionBuilder.h"

namespace coexec {

class FunctionScheduler {
public:
  FunctionScheduler(InstructionSet &Isa, const Settings &Asked, Plan &Planned,
                    bool IsTrial)
      : Isa(Isa), Asked(Asked), Planned(Planned), IsTrial(IsTrial) {}

  InstructionSet &isa() const { return Isa; }
  const Settings &settings() const { return Asked; }

  /// Stock's post-RA scheduler would undo the order chosen before allocation.
  bool replacesStockPostRA() const { return Planned.BeforeAllocation; }

  /// Replays the plan's orders where it has them, and searches elsewhere.
  /// Returns whether \p MF changed.
  bool run(Stage When, llvm::MachineFunction &MF, const Analyses &Facts);

private:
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
  std::optional<RegisterCap> Cap; ///< In force between the two stages.
};

} // namespace coexec

#endif // COEXEC_PLUGIN_FUNCTIONSCHEDULER_H
