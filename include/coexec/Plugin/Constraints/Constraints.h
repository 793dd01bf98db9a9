//===- Constraints.h - Orders that registers do not express -----*- C++ -*-===//

#ifndef COEXEC_PLUGIN_CONSTRAINTS_CONSTRAINTS_H
#define COEXEC_PLUGIN_CONSTRAINTS_CONSTRAINTS_H

#include "coexec/Check/Reordering.h"
#include "coexec/Plugin/Constraints/Conventions.h"
#include "coexec/Schedule/Problem/Region.h"
#include "llvm/Analysis/AliasAnalysis.h"

namespace coexec {

/// What \p R was translated from; a null ends each block.
using Originals = llvm::ArrayRef<llvm::MachineInstr *>;

/// Keeps instructions on their side of barriers, waits, hints and anything
/// with an effect that we do not know.
void addFenceConstraints(Region &R, Originals Source, const Conventions &Rules,
                         InstructionSet &Isa, IterationBoundary Boundary);

/// Keeps accesses in order that may touch the same memory.
void addMemoryConstraints(Region &R, Originals Source, InstructionSet &Isa,
                          llvm::AAResults &AA, IterationBoundary Boundary);

/// Gives each wait for an async mark the timing of the one that LLVM will emit.
void timeAsyncWaits(Region &R, Originals Source);

} // namespace coexec

#endif // COEXEC_PLUGIN_CONSTRAINTS_CONSTRAINTS_H
