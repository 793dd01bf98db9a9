//===- HazardPadding.h - Pads the hazards that LLVM missed ------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HAZARDPADDING_H
#define COEXEC_PLUGIN_HAZARDPADDING_H

#include "coexec/Isa/InstructionSet.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// Checks what follows each matrix instruction, on every path, against the
/// model's hazard tables. Returns whether it had to add anything.
/// docs/errata.md lists the known gaps.
bool padMissedHazards(llvm::MachineFunction &MF, InstructionSet &Isa);

} // namespace coexec

#endif // COEXEC_PLUGIN_HAZARDPADDING_H
