//===- Files.h - Whole files, and paths -------------------------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_SYSTEM_FILES_H
#define COEXEC_SUPPORT_SYSTEM_FILES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace coexec {

using FileContents = std::unique_ptr<llvm::MemoryBuffer>;

/// "-" is standard input. A pipe is read no further than the limit. The error
/// does not name the file, so that the caller can say what it is for.
llvm::Expected<FileContents> openFile(llvm::StringRef Path,
                                      uint64_t MaxMebibytes);

/// The same, where the limit depends on how the file starts.
llvm::Expected<FileContents>
openFile(llvm::StringRef Path,
         llvm::function_ref<uint64_t(llvm::StringRef Start)> MaxMebibytes);

/// Like openFile, but it copies the bytes, and the error names the file.
llvm::Expected<std::string> readFile(llvm::StringRef Path,
                                     uint64_t MaxMebibytes);

/// The old file stays until the new one is whole. "-" is standard output.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Bytes);

/// The same, for what \p Write prints.
llvm::Error writeFileWith(llvm::StringRef Path,
                          llvm::function_ref<void(llvm::raw_ostream &)> Write);

/// Fails if standard output could not take all that was printed.
llvm::Error flushStandardOutput();

/// Whether it is a device, a pipe or a descriptor that the shell has opened.
bool isStream(llvm::StringRef Path);

/// In lower case, with its dot.
std::string extensionOf(llvm::StringRef Path);

/// Follows symbolic links, if the file exists.
std::string realPath(llvm::StringRef Path);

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

  llvm::Error create(llvm::StringRef Extension, llvm::StringRef Contents = "");
  const std::string &path() const { return Path; }

private:
  std::string Path;
};

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_FILES_H
