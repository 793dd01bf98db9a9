//===- FunctionCopy.h - Copies a machine function ---------------*- C++ -*-===//
//
// A trial compile has to make the same code as the real one. LLVM's passes
// break ties by things that its MIR does not show, so those are copied too: the
// numbers of blocks, the order of predecessors and of each register's uses, and
// the gaps that erased instructions have left in the slot indexes.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_HOST_FUNCTIONCOPY_H
#define COEXEC_PLUGIN_HOST_FUNCTIONCOPY_H

#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// The copy shares the memory operands and register masks of \p MF, and so must
/// not outlive it.
std::unique_ptr<llvm::MachineFunction> copyFunction(llvm::MachineFunction &MF,
                                                    llvm::MCContext &Symbols);

/// Makes \p To, the fresh live intervals of \p Copy, what \p From are to
/// \p Original. Intervals that passes have updated differ from fresh ones.
void copyIntervals(const llvm::MachineFunction &Original,
                   const llvm::LiveIntervals &From, llvm::LiveIntervals &To,
                   llvm::MachineFunction &Copy);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_FUNCTIONCOPY_H
