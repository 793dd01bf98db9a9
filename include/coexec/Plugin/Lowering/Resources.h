//===- Resources.h - Registers, LDS and waves of a function -----*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LOWERING_RESOURCES_H
#define COEXEC_PLUGIN_LOWERING_RESOURCES_H

#include "coexec/Isa/InstructionSet.h"
#include "coexec/Judge/Resources.h"
#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Schedule/Problem/Pressure.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// The registers of all that a function calls, which its waves must hold too.
struct Callees {
  RegisterCounts Needed;
  /// Some callee is indirect, recursive or in another module.
  bool HasUnknown = false;
};

/// \p MF must be the user's own function, whose callees LLVM has emitted.
Callees calleesOf(const llvm::MachineFunction &MF);

/// \p MF must have its registers and its frame.
Resources resourcesOf(const llvm::MachineFunction &MF, InstructionSet &Isa,
                      const Settings &Asked, const Callees &Called = {});

/// What our code may use: what \p Stock does, or less if the user asks.
Resources allowance(Resources Stock, const Gpu &G, const Settings &Asked);

/// The registers that the allocator may use in \p MF, with no more than
/// \p Limit vector registers in all.
Pressure availableRegisters(const llvm::MachineFunction &MF, unsigned Limit);

/// Left to itself, the allocator takes a few more registers rather than pack
/// them tightly, and may lose a wave. Only this attribute tells it otherwise.
constexpr llvm::StringRef RegisterCapName = "amdgpu-num-vgpr";

/// The value that allows \p Limit vector registers, unless the author has one.
std::string registerCapOf(const llvm::Function &F, const Gpu &G,
                          unsigned Limit);

/// Without this attribute, LLVM gives half of the capped registers to the
/// AGPRs, whether or not there is a use for them.
constexpr llvm::StringRef AgprShareName = "amdgpu-agpr-alloc";

/// How many of the registers that \p Stock leaves us are to be AGPRs. Empty if
/// there is no choice.
std::optional<unsigned> agprShareOf(const llvm::Function &F, const Gpu &G,
                                    const Resources &Stock);

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_RESOURCES_H
