//===- Resources.h - Registers, LDS and waves of a function -----*- C++ -*-===//

#ifndef COEXEC_PLUGIN_RESOURCES_H
#define COEXEC_PLUGIN_RESOURCES_H

#include "coexec/Isa/InstructionSet.h"
#include "coexec/Model/Occupancy.h"
#include "coexec/Plugin/Settings.h"
#include "coexec/Schedule/Problem/Pressure.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

struct Resources {
  unsigned VectorRegisters = 0;
  uint64_t ScratchBytes = 0;
  Residency Waves;
};

/// \p MF must have its registers and its frame.
Resources resourcesOf(const llvm::MachineFunction &MF, InstructionSet &Isa,
                      const Settings &Asked);

/// The registers that the allocator may use in \p MF, and that leave room for
/// \p Waves waves.
Pressure availableRegisters(const llvm::MachineFunction &MF, const Gpu &G,
                            unsigned Waves);

/// While it lives, the allocator must leave room for so many waves. Left to
/// itself, it takes a few more registers rather than pack them tightly.
class RegisterCap {
public:
  RegisterCap(llvm::MachineFunction &MF, const Gpu &G, unsigned Waves);
  RegisterCap(const RegisterCap &) = delete;
  RegisterCap &operator=(const RegisterCap &) = delete;
  ~RegisterCap();

private:
  llvm::Function *Capped = nullptr;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_RESOURCES_H
