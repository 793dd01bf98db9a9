//===- Files.h - Whole files, and paths -------------------------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_FILES_H
#define COEXEC_SUPPORT_FILES_H

#include "llvm/Support/Error.h"

namespace coexec {

/// "-" is standard input. The error names the file.
llvm::Expected<std::string> readFile(llvm::StringRef Path,
                                     uint64_t MaxMebibytes);

/// Replaces the file atomically. "-" is standard output.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Bytes);

/// Leaves symbolic links as they are.
std::string absolutePath(llvm::StringRef Path);

/// Resolves \p Path against the directory that holds the file \p Origin.
std::string pathFrom(llvm::StringRef Origin, llvm::StringRef Path);

/// The path of the running program.
std::string programPath();

} // namespace coexec

#endif // COEXEC_SUPPORT_FILES_H
