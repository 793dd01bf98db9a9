//===- Classifier.h - From opcode names to operations -----------*- C++ -*-===//
//
// AMDGPU's instruction flags are private to the target and move between
// releases, while its opcode names are public and stable. So the model reads
// the name, whether of a pseudo or an encoded instruction. On gfx950:
//
//   DS_READ_B128                 Kind::Lds, 16 bytes for each of 64 lanes
//   V_EXP_F32_e32                Kind::Trans, occupying its unit for 2 cycles
//   V_MFMA_F32_32X32X16_F16_e64  Kind::Matrix, the table's row "32x32x16 f16"
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_CLASSIFIER_H
#define COEXEC_MODEL_CLASSIFIER_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"
#include <optional>

namespace coexec {

bool isMatrixOpcode(llvm::StringRef Opcode);

/// Returns nothing for a matrix opcode that \p G's table lacks. Any other
/// unknown opcode is taken as a one-cycle scalar instruction.
std::optional<Operation> classify(const Gpu &G, llvm::StringRef Opcode);

/// The cost of a COPY, which becomes one move for each vector register.
Operation copyOperation(const Instruction &Copying);

/// Completes a wait, s_nop or s_setprio with its immediate operand.
void applyImmediate(const Gpu &G, llvm::StringRef Opcode, unsigned Immediate,
                    Operation &Op);

} // namespace coexec

#endif // COEXEC_MODEL_CLASSIFIER_H
