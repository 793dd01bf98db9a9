//===- SourceFiles.h - Finds the sources under some paths -------*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_SOURCEFILES_H
#define COEXEC_TUNE_INPUT_SOURCEFILES_H

#include "coexec/Tune/Input/CompileDatabase.h"

namespace coexec::tune {

struct SourceFile {
  std::string Path;
  /// Whether the user named it, rather than its directory or its project.
  bool WasNamed = false;
  std::optional<ProjectCommand> Project = std::nullopt;
};

bool isIrFile(llvm::StringRef Path);

/// Empty if no launch file lies beside \p Source.
std::string launchFileOf(llvm::StringRef Source);

/// Each of \p Paths is a source, a directory of sources, a compilation database
/// or its build folder. With \p Project, which is one of the last two, sources
/// get its commands. Sorted by path, so that shards on different machines
/// agree.
llvm::Expected<std::vector<SourceFile>>
findSources(llvm::ArrayRef<std::string> Paths, llvm::StringRef Project);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_SOURCEFILES_H
