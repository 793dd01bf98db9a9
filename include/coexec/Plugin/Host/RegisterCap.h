//===- RegisterCap.h - Holds the allocator to an occupancy ------*- C++ -*-===//
//
// Left to itself, the allocator takes a few more registers rather than pack
// them tightly, and may lose a wave. The only way to tell it otherwise is a
// function attribute, which we add before allocation and remove after it.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_HOST_REGISTERCAP_H
#define COEXEC_PLUGIN_HOST_REGISTERCAP_H

#include "coexec/Model/Gpu.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// While it lives, the allocator may use so many vector registers. A limit of
/// the author's own stays as it is.
class RegisterCap {
public:
  RegisterCap(llvm::MachineFunction &MF, const Gpu &G, unsigned Limit);
  RegisterCap(const RegisterCap &) = delete;
  RegisterCap &operator=(const RegisterCap &) = delete;
  ~RegisterCap();

private:
  llvm::Function *Capped = nullptr;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_REGISTERCAP_H
