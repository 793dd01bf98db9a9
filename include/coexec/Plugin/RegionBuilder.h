//===- RegionBuilder.h - From machine code to a Region ----------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_REGIONBUILDER_H
#define COEXEC_PLUGIN_REGIONBUILDER_H

#include "coexec/Plugin/Constraints.h"
#include "coexec/Plugin/MachineRegion.h"
#include "coexec/Schedule/Problem/Region.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineDominators.h"

namespace coexec {

struct Analyses {
  llvm::MachineLoopInfo &Loops;
  llvm::AAResults &Aliases;
  /// Both are null after allocation.
  llvm::LiveIntervals *Intervals = nullptr;
  llvm::MachineDominatorTree *Dominators = nullptr;
};

/// What the regions of one function have in common.
struct RegionBuilder {
  InstructionSet &Isa;
  const Analyses &Facts;
  Conventions Rules;
  Residency Waves;
  Pressure Budget;
  bool KeepFences = false;

  /// Node N stands for entry N of \p Where's instructions.
  Region build(const MachineRegion &Where, Seam Between) const;
  void constrain(Region &R, Originals Source, Seam Between) const;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_REGIONBUILDER_H
