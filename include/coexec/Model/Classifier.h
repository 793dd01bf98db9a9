//===- Classifier.h - What an opcode costs on one GPU -----------*- C++ -*-===//
//
// Puts the facts of Opcodes.def together with those of a GPU. On gfx950:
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

/// Returns nothing for a matrix opcode that \p G's table lacks. Any other
/// unknown opcode is taken as a one-cycle scalar instruction.
std::optional<Operation> classify(const Gpu &G, OpcodeRef Opcode);

/// The cost of a COPY, which becomes one move for each vector register.
Operation copyOperation(const Instruction &Copying);

/// Completes a wait, s_nop or s_setprio with its immediate operand.
void applyImmediate(const Gpu &G, OpcodeRef Opcode, unsigned Immediate,
                    Operation &Op);

inline unsigned bitsOf(const Gpu &G, const WaitField &Field) {
  return G.HasGfx9WaitcntLayout && Field.Gfx9Bits != 0 ? Field.Gfx9Bits
                                                       : Field.Bits;
}

} // namespace coexec

#endif // COEXEC_MODEL_CLASSIFIER_H
