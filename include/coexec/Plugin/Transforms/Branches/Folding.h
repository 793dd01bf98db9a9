//===- Folding.h - Turns a conditional into a bundle and back ---*- C++ -*-===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_BRANCHES_FOLDING_H
#define COEXEC_PLUGIN_TRANSFORMS_BRANCHES_FOLDING_H

#include "coexec/Isa/InstructionSet.h"
#include "llvm/CodeGen/LiveIntervals.h"

namespace coexec {

/// Blocks that run one after the other, unless Head or one of them skips to
/// Join. Check/FoldedBranch.h shows what becomes of them.
struct Conditional {
  llvm::MachineBasicBlock *Head = nullptr;
  llvm::SmallVector<llvm::MachineBasicBlock *, 2> Blocks;
  llvm::MachineBasicBlock *Join = nullptr;
  /// What saves EXEC in Head, and restores it in Join. Both are null if all
  /// lanes go the same way.
  llvm::MachineInstr *SavesExec = nullptr;
  llvm::MachineInstr *RestoresExec = nullptr;
};

/// Leaves a bundle at the end of each head, which then leads to its join alone.
/// No two of them may share a block but as head and join. \p LIS is stale
/// afterwards.
void fold(llvm::ArrayRef<Conditional> Conditionals,
          const llvm::LiveIntervals &LIS, InstructionSet &Isa);

/// Does the reverse for all of \p MF, and returns whether there was anything to
/// do. \p LIS is stale afterwards.
bool unfold(llvm::MachineFunction &MF, const llvm::LiveIntervals &LIS,
            InstructionSet &Isa);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_BRANCHES_FOLDING_H
