//===- BankSwitches.h - Avoids a gfx1250 miscompile in LLVM 22 --*- C++ -*-===//

#ifndef COEXEC_PLUGIN_BANKSWITCHES_H
#define COEXEC_PLUGIN_BANKSWITCHES_H

#include "coexec/Isa/InstructionSet.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// LLVM lifts an s_set_vgpr_msb over a barrier, and by mistake over one more
/// instruction, which then names the wrong registers. This stops the lifting
/// with a marker that emits nothing. Returns whether \p MF needed any.
bool anchorBankSwitches(llvm::MachineFunction &MF, InstructionSet &Isa);

} // namespace coexec

#endif // COEXEC_PLUGIN_BANKSWITCHES_H
