//===- Classifier.h - From opcode names to operations -----------*- C++ -*-===//
//
// Works from LLVM's opcode names, pseudo or encoded, since those outlast the
// target's private flag bits.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_CLASSIFIER_H
#define COEXEC_MODEL_CLASSIFIER_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"
#include <optional>

namespace coexec {

bool isMatrixOpcode(llvm::StringRef Opcode);

/// Empty for a matrix opcode that \p G's table lacks.
std::optional<Operation> classify(const Gpu &G, llvm::StringRef Opcode);

/// A COPY becomes one move for each register.
Operation copyOperation(const Instruction &Copying);

/// Completes a wait, s_nop or s_setprio with its immediate operand.
void applyImmediate(const Gpu &G, llvm::StringRef Opcode, unsigned Immediate,
                    Operation &Op);

} // namespace coexec

#endif // COEXEC_MODEL_CLASSIFIER_H
