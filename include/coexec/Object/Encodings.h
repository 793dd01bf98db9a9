//===- Encodings.h - Instruction words that LLVM does not take --*- C++ -*-===//

#ifndef COEXEC_OBJECT_ENCODINGS_H
#define COEXEC_OBJECT_ENCODINGS_H

#include "coexec/Model/Gpu.h"
#include "llvm/ADT/SmallVector.h"

namespace coexec {

/// No GPU has an encoding that starts with these eight bits, so an assembler's
/// caller can keep an index in the rest of the word.
constexpr uint32_t ReservedEncoding = 0xff000000;

/// The longest instruction that can start \p Bytes. LLVM decodes a field that
/// an opcode does not use only if it has the value that LLVM would write, while
/// AMD's own assemblers write others. So such fields get LLVM's value.
llvm::SmallVector<uint8_t, 20> withUsualFiller(const Gpu &G,
                                               llvm::ArrayRef<uint8_t> Bytes);

/// The size of the instruction that starts \p Bytes, by its format alone and so
/// without any literal. It is no more than the size of \p Bytes.
size_t sizeByFormat(const Gpu &G, llvm::ArrayRef<uint8_t> Bytes);

} // namespace coexec

#endif // COEXEC_OBJECT_ENCODINGS_H
