//===- WaitInstructions.h - From a count to a wait instruction --*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LOWERING_WAITINSTRUCTIONS_H
#define COEXEC_PLUGIN_LOWERING_WAITINSTRUCTIONS_H

#include "coexec/Isa/InstructionSet.h"
#include "llvm/CodeGen/MachineBasicBlock.h"

namespace coexec {

/// Lets at most \p Count operations remain on \p Named at \p Place. Tightens a
/// wait that is already there, since each takes an issue cycle.
void waitBefore(llvm::MachineBasicBlock &MBB,
                llvm::MachineBasicBlock::iterator Place, InstructionSet &Isa,
                Counter Named, unsigned Count);

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_WAITINSTRUCTIONS_H
