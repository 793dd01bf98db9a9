//===- DebugValues.h - Keeps debug values true across a reorder -*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LOWERING_DEBUGVALUES_H
#define COEXEC_PLUGIN_LOWERING_DEBUGVALUES_H

#include "llvm/CodeGen/MachineBasicBlock.h"

namespace coexec {

/// Puts \p MBB in the order \p Wanted, which lists all but its debug
/// instructions. Each of those follows whatever wrote the registers it names.
void permuteWithDebugValues(llvm::MachineBasicBlock &MBB,
                            llvm::ArrayRef<llvm::MachineInstr *> Wanted);

/// LLVM's si-wqm crashes if it has to change EXEC at a debug instruction, which
/// any change to any block can lead to. So a function with whole-wave code
/// loses them all. Returns whether it had any.
bool dropDebugValuesOfWholeWaveCode(llvm::MachineFunction &MF);

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_DEBUGVALUES_H
