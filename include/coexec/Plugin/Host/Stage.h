//===- Stage.h - The two places where we schedule ---------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HOST_STAGE_H
#define COEXEC_PLUGIN_HOST_STAGE_H

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineLoopInfo.h"

namespace coexec {

enum class Stage : uint8_t { BeforeAllocation, AfterAllocation };

/// What LLVM's analyses know of a function at one stage.
struct Analyses {
  llvm::MachineLoopInfo &Loops;
  llvm::AAResults &Aliases;
  /// Both are null after allocation.
  llvm::LiveIntervals *Intervals = nullptr;
  llvm::MachineDominatorTree *Dominators = nullptr;
};

/// A function between two passes, from where a trial compile can go on.
struct Snapshot {
  llvm::MachineFunction &MF;
  const llvm::LiveIntervals *Intervals = nullptr; ///< Null after allocation.
};

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_STAGE_H
