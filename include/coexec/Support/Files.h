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

/// Names a file that another program writes or reads. The file is removed with
/// this object, or when a signal ends the process.
class TemporaryFile {
public:
  TemporaryFile() = default;
  TemporaryFile(const TemporaryFile &) = delete;
  TemporaryFile &operator=(const TemporaryFile &) = delete;
  ~TemporaryFile();

  /// Creates the file, empty.
  llvm::Error create(llvm::StringRef Extension);
  const std::string &path() const { return Path; }

private:
  std::string Path;
};

} // namespace coexec

#endif // COEXEC_SUPPORT_FILES_H
