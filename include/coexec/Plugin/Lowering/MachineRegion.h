//===- MachineRegion.h - The blocks that are scheduled together -*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LOWERING_MACHINEREGION_H
#define COEXEC_PLUGIN_LOWERING_MACHINEREGION_H

#include "coexec/Check/FoldedBranch.h"
#include "coexec/Check/Walks.h"
#include "coexec/Model/Opcodes.h"
#include "llvm/CodeGen/MachineLoopInfo.h"

namespace coexec {

/// A whole inner loop, or one block outside any. A matrix loop counts as inner
/// if it holds only short loops with no matrix work, such as waterfalls.
struct MachineRegion {
  llvm::SmallVector<llvm::MachineBasicBlock *, 1> Blocks; ///< In layout order.
  bool IsLoop = false;
  unsigned LoopDepth = 0;
  /// Some waves pass an extra barrier on the way here.
  bool Staggered = false;
  /// Those of Blocks that LLVM expects few iterations of their loop to run.
  llvm::SmallVector<const llvm::MachineBasicBlock *, 0> RareBlocks;

  /// The instructions, and a null after those of each block. Leaves out debug
  /// instructions, and has a memory clause's members in place of its bundle.
  std::vector<llvm::MachineInstr *> instructions() const;
  bool hasMatrixWork() const;
  /// The other blocks that lead into it.
  llvm::SmallVector<llvm::MachineBasicBlock *, 1> entries() const;
};

std::vector<MachineRegion> findRegions(llvm::MachineFunction &MF,
                                       const llvm::MachineLoopInfo &Loops);

bool holdsMatrixWork(const llvm::MachineInstr &MI);
bool holdsMatrixWork(llvm::ArrayRef<llvm::MachineBasicBlock *> Blocks);

/// Whether the loop around \p Inner is scheduled as if \p Inner ran once.
bool isShortLoop(const llvm::MachineLoop *Inner);

/// Whether LLVM bundled these accesses only to keep them together.
bool isMemoryClause(const llvm::MachineInstr &Header);

OpcodeRef opcodeOf(const llvm::MachineInstr &MI);

/// \p Wanted is an OpcodeTrait, a Kind or a ScalarFunction.
template <typename Property>
bool is(const llvm::MachineInstr &MI, Property Wanted) {
  return opcodeOf(MI).is(Wanted);
}

bool hasAny(const llvm::MachineFunction &MF, OpcodeTrait Wanted);

/// Whatever its memory operands say, which for some intrinsics is "plain".
bool isReadModifyWrite(const llvm::MachineInstr &MI);
/// Whether code that runs with these odds counts for nothing in a loop's time.
bool isRare(llvm::BranchProbability Odds);

/// Null if the call is indirect.
const llvm::Function *calleeOf(const llvm::MachineInstr &Call);

bool accessesScratch(const llvm::MachineInstr &MI);
bool isKernel(const llvm::MachineFunction &MF);

/// A hash of the opcodes and operands. \p Code may hold nulls.
uint64_t fingerprintOf(llvm::ArrayRef<const llvm::MachineInstr *> Code);
uint64_t fingerprintOf(const llvm::MachineFunction &MF);

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_MACHINEREGION_H
