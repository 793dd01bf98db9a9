//===- MatrixWork.h - Finds matrix work in source and IR --------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_MATRIXWORK_H
#define COEXEC_SUPPORT_MATRIXWORK_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace coexec {

/// Builtins, intrinsics and assembly all have one of these in their names.
inline bool mayNameMatrixWork(llvm::StringRef Text) {
  return Text.contains_insensitive("mfma") || Text.contains_insensitive("wmma");
}

bool isMatrixWork(const llvm::Instruction &I);

} // namespace coexec

#endif // COEXEC_SUPPORT_MATRIXWORK_H
