//===- FunctionCopy.h - Copies an allocated machine function ----*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HOST_FUNCTIONCOPY_H
#define COEXEC_PLUGIN_HOST_FUNCTIONCOPY_H

#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// \p MF must have its registers and its frame. The copy shares its memory
/// operands and register masks, and so must not outlive it.
std::unique_ptr<llvm::MachineFunction> copyFunction(llvm::MachineFunction &MF,
                                                    llvm::MCContext &Symbols);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_FUNCTIONCOPY_H
