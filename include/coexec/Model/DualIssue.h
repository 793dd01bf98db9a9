//===- DualIssue.h - Which vector instructions form a VOPD pair -*- C++ -*-===//
//
// On gfx11 and later, LLVM fuses two adjacent vector instructions into one VOPD
// instruction, which issues in a single cycle. The two halves read their
// operands at once, so each pair of operands must come through different
// register ports, and a register's port is its number modulo 4:
//
//   v_mul_f32 v10, v0, v2   and   v_add_f32 v11, v1, v3    can be fused
//   v_mul_f32 v10, v0, v2   and   v_add_f32 v11, v4, v3    v0 and v4 collide
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_DUALISSUE_H
#define COEXEC_MODEL_DUALISSUE_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"

namespace coexec {

/// Whether LLVM fuses two adjacent, independent instructions. Registers that
/// are not yet allocated count as suitable.
bool canIssueTogether(const Gpu &G, const Instruction &A, const Instruction &B);

/// Whether the hardware mishandles the pair that LLVM could make of \p First
/// and \p Second, which have their registers. docs/errata.md has the cases.
bool isFaultyPair(const Gpu &G, const Instruction &First,
                  const Instruction &Second);

} // namespace coexec

#endif // COEXEC_MODEL_DUALISSUE_H
