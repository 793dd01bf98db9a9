//===- Reorder.h - Puts a block's instructions in a new order ---*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LOWERING_REORDER_H
#define COEXEC_PLUGIN_LOWERING_REORDER_H

#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineBasicBlock.h"

namespace coexec {

/// \p Wanted is a permutation of the block's part of
/// MachineRegion::instructions(). Keeps liveness and debug values right.
/// \p LIS is null after register allocation.
void reorder(llvm::MachineBasicBlock &MBB,
             llvm::ArrayRef<llvm::MachineInstr *> Wanted,
             llvm::LiveIntervals *LIS);

/// Computes the live interval of \p R again, and gives unrelated values in it a
/// virtual register each.
void recomputeInterval(llvm::Register R, llvm::LiveIntervals &LIS);

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_REORDER_H
