//===- DualIssue.h - Which vector instructions form a VOPD pair -*- C++ -*-===//

#ifndef COEXEC_MODEL_DUALISSUE_H
#define COEXEC_MODEL_DUALISSUE_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"

namespace coexec {

/// Whether LLVM fuses two adjacent, independent instructions. Registers that
/// are not yet allocated count as suitable.
bool canIssueTogether(const Gpu &G, const Instruction &A, const Instruction &B);

} // namespace coexec

#endif // COEXEC_MODEL_DUALISSUE_H
