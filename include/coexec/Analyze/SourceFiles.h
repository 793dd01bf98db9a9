//===- SourceFiles.h - The text of the lines that code names ----*- C++ -*-===//

#ifndef COEXEC_ANALYZE_SOURCEFILES_H
#define COEXEC_ANALYZE_SOURCEFILES_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MD5.h"
#include <optional>
#include <vector>

namespace coexec {

/// The sources of one code object or trace. Each is read when first asked for.
class SourceFiles {
public:
  /// Adds those that its debug information names.
  void addThoseOf(llvm::StringRef CodeObject);
  /// The input chooses the path, and the text may be shown to others. So a file
  /// counts only if its extension is a programming language's.
  void add(llvm::StringRef Path,
           std::optional<llvm::MD5::MD5Result> Checksum = std::nullopt);

  /// Without indentation. It is empty if the file is gone, no longer has its
  /// checksum, or shares \p BaseName with another.
  llvm::StringRef line(llvm::StringRef BaseName, unsigned Number);

private:
  struct Source {
    std::string Path; ///< Empty if there are several.
    std::optional<llvm::MD5::MD5Result> Checksum;
    bool IsRead = false;
    std::vector<std::string> Lines = {};
  };

  llvm::StringMap<Source> Sources; ///< By base name, as listings have it.
};

} // namespace coexec

#endif // COEXEC_ANALYZE_SOURCEFILES_H
