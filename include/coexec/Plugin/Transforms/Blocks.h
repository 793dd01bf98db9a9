//===- Blocks.h - Edits of control flow before allocation -------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_BLOCKS_H
#define COEXEC_PLUGIN_TRANSFORMS_BLOCKS_H

#include "coexec/Plugin/Host/Stage.h"
#include "llvm/CodeGen/MachineLoopInfo.h"

namespace coexec {

/// Takes the empty blocks out of \p Loop, and merges those that always run one
/// after the other. The header stays. \p Loop is stale afterwards.
void straighten(const llvm::MachineLoop &Loop);

/// Adds a jump if \p MBB can fall through, so that its neighbour may change.
void makeBranchesExplicit(llvm::MachineBasicBlock &MBB);

/// Copies the instructions and bundles from \p Begin to \p End, to before
/// \p Place in \p To.
void copyInstructions(llvm::MachineBasicBlock::iterator Begin,
                      llvm::MachineBasicBlock::iterator End,
                      llvm::MachineBasicBlock &To,
                      llvm::MachineBasicBlock::iterator Place);

/// Computes all of \p Facts afresh, and gives unrelated values a virtual
/// register each.
void reanalyse(llvm::MachineFunction &MF, const Analyses &Facts);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_BLOCKS_H
