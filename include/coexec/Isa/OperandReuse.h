//===- OperandReuse.h - Where a WMMA keeps its reuse bits -------*- C++ -*-===//

#ifndef COEXEC_ISA_OPERANDREUSE_H
#define COEXEC_ISA_OPERANDREUSE_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Opcodes.h"
#include "llvm/MC/MCInstrDesc.h"
#include <optional>

namespace coexec {

/// The index of the operand matrix_a_reuse, if the opcode has one.
/// matrix_b_reuse is the next. LLVM does not export its names of operands.
std::optional<unsigned> findReuseOperand(const Gpu &G, OpcodeRef Opcode,
                                         const llvm::MCInstrDesc &Desc);

} // namespace coexec

#endif // COEXEC_ISA_OPERANDREUSE_H
