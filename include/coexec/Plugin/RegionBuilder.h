//===- RegionBuilder.h - From machine code to a Region ----------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_REGIONBUILDER_H
#define COEXEC_PLUGIN_REGIONBUILDER_H

#include "coexec/Plugin/Conventions.h"
#include "coexec/Plugin/MachineRegion.h"
#include "coexec/Schedule/Region.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/LiveIntervals.h"

namespace coexec {

struct Analyses {
  const llvm::MachineLoopInfo &Loops;
  llvm::AAResults &Aliases;
  llvm::LiveIntervals *Intervals; ///< Null after allocation.
};

/// What the regions of one function have in common.
struct RegionBuilder {
  InstructionSet &Isa;
  const Analyses &Facts;
  Conventions Rules;
  Residency Waves;
  Pressure Budget;

  /// Node N stands for entry N of \p Where's instructions.
  Region build(const MachineRegion &Where) const;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_REGIONBUILDER_H
