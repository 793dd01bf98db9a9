//===- Trial.h - Tries a plan -----------------------------------*- C++ -*-===//
//
// Only the real allocator can tell whether an order spills, and only final code
// shows what LLVM's waits and padding cost. So each plan is compiled on the
// side, measured and verified before it may touch the user's function.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_TRIAL_H
#define COEXEC_PLUGIN_DRIVER_TRIAL_H

#include "coexec/Plugin/Driver/Outcome.h"
#include "coexec/Plugin/Driver/Plan.h"

namespace coexec {

/// Compiles \p MF's function as \p Planned says, which records the changes
/// found. \p MF must be at the plan's start. Empty if a pass reports an error.
std::optional<Outcome> runTrial(llvm::MachineFunction &MF, InstructionSet &Isa,
                                const Settings &Asked, Plan &Planned);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_TRIAL_H
