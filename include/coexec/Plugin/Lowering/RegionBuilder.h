//===- RegionBuilder.h - From machine code to a Region ----------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LOWERING_REGIONBUILDER_H
#define COEXEC_PLUGIN_LOWERING_REGIONBUILDER_H

#include "coexec/Plugin/Constraints/Constraints.h"
#include "coexec/Plugin/Host/Stage.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Schedule/Problem/Region.h"
#include "llvm/Analysis/AliasAnalysis.h"

namespace coexec {

/// What the regions of one function have in common.
struct RegionBuilder {
  InstructionSet &Isa;
  const Analyses &Facts;
  Conventions Rules;
  Residency Waves;
  Pressure Budget;

  /// Node N stands for entry N of \p Where's instructions.
  Region build(const MachineRegion &Where, IterationBoundary Boundary) const;
  /// The same with only the dependences through registers.
  Region buildUnconstrained(const MachineRegion &Where) const;
  void constrain(Region &R, Originals Source, IterationBoundary Boundary) const;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_REGIONBUILDER_H
