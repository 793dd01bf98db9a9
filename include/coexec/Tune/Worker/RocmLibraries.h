//===- RocmLibraries.h - Finds ROCm's libraries -----------------*- C++ -*-===//

#ifndef COEXEC_TUNE_WORKER_ROCMLIBRARIES_H
#define COEXEC_TUNE_WORKER_ROCMLIBRARIES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace coexec::tune {

/// It is looked for in the same installations as the libraries, in the same
/// order. Empty if none has it.
std::string findRocmProgram(llvm::StringRef Name);

/// Loads \p Name with the first of \p Suffixes that exists, wherever ROCm is.
llvm::Expected<void *> openLibrary(llvm::StringRef Name,
                                   llvm::ArrayRef<const char *> Suffixes);

/// From $COEXEC_HIP_LIBRARY if that is set, or else wherever ROCm is.
llvm::Expected<void *> openHip();

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_ROCMLIBRARIES_H
