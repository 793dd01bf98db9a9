//===- Trial.h - Tries a plan -----------------------------------*- C++ -*-===//
//
// Only the real allocator can tell whether an order spills, and only final code
// shows what LLVM's waits and padding cost. So each plan is compiled on the
// side, timed and verified before it may touch the user's function.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_TRIAL_H
#define COEXEC_PLUGIN_DRIVER_TRIAL_H

#include "coexec/Judge/Contestant.h"
#include "coexec/Plugin/Driver/Plan.h"
#include "coexec/Plugin/Host/SidePipeline.h"
#include "coexec/Plugin/Lowering/FinishedFunction.h"

namespace coexec {

/// The user's function, and what its trial compiles share.
struct Subject {
  llvm::MachineFunction &MF;
  InstructionSet &Isa;
  const Settings &Asked;
  Snapshot From; ///< What the trials copy.
  const FinishedFunctions &Finished;
  llvm::AAResults &Aliases;
};

/// The final code of a trial.
struct Outcome {
  std::shared_ptr<const Contestant> Code;
  Resources Used; ///< With its callees'.
  /// What the verifier objects to; empty if nothing.
  std::string Fault = {};
  Proof Owed = {};
  /// Only for a plan that keeps stock's order.
  std::shared_ptr<const verify::Baseline> Synchronisation = {};
  std::shared_ptr<const AccessPlaces> Places = {};
};

/// Calls \p Continue with \p Unscheduled as LLVM's \p Strategy leaves it.
void withStockOrder(const Subject &Unscheduled, llvm::StringRef Strategy,
                    llvm::function_ref<void(const Subject &)> Continue);

/// Compiles the function as \p Planned says, which records the changes found.
/// The snapshot must be at the plan's start. Empty if a pass reports an
/// error.
std::optional<Outcome> runTrial(const Subject &Function, Plan &Planned);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_TRIAL_H
