//===- Origins.h - Facts that travel with an instruction --------*- C++ -*-===//
//
// The verifier compares two compiles of one function, after allocation has
// renamed everything and rotation has copied it. So we number the accesses and
// barriers before the two compiles part, and before any scheduler that they
// may differ in. The numbers are kept as memory model annotations, which LLVM
// copies with an instruction and otherwise ignores.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_LOWERING_ORIGINS_H
#define COEXEC_PLUGIN_LOWERING_ORIGINS_H

#include "coexec/Verify/Baseline.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

void numberAccesses(llvm::MachineFunction &MF);

/// Where \p MI stood when the accesses were numbered. Empty for whatever may go
/// anywhere among them, such as a load of memory that nothing writes.
std::optional<unsigned> placeOf(const llvm::MachineInstr &MI);

bool hasAuthorsAnnotation(const llvm::MachineInstr &MI);
bool synchronisesOnlyLds(const llvm::MachineInstr &MI);

/// Tail merging takes two instructions for the same whatever their annotations
/// say, and keeps those of one. This forbids it for all that have any of ours.
void forbidMerging(llvm::MachineFunction &MF);

/// \p Part picks one instruction of an assembly statement.
verify::Origin originOf(const llvm::MachineInstr &MI, unsigned Part = 0);

/// Whether \p MI tells the other waves that this one is at a barrier.
bool arrivesAtBarrier(const llvm::MachineInstr &MI);

/// A barrier, fence or wait that plain global loads may cross.
void markLdsOnly(llvm::MachineInstr &MI);
bool isMarkedLdsOnly(const llvm::MachineInstr &MI);

/// One that could be so marked wherever its loop is known to go on.
void markLdsOnlyUntilLastTrip(llvm::MachineInstr &MI);
bool isMarkedLdsOnlyUntilLastTrip(const llvm::MachineInstr &MI);

/// A scalar load that stands for a vector load, or what reads its address.
void markUniform(llvm::MachineInstr &MI);

/// A global load that may cross any barrier or store, since its memory does not
/// change.
void markConstant(llvm::MachineInstr &MI);
bool isMarkedConstant(const llvm::MachineInstr &MI);

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_ORIGINS_H
