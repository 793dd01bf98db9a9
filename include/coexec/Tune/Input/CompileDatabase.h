//===- CompileDatabase.h - A project's HIP commands -------------*- C++ -*-===//
//
// Clang's "JSON Compilation Database Format Specification" describes the file.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_INPUT_COMPILEDATABASE_H
#define COEXEC_TUNE_INPUT_COMPILEDATABASE_H

#include "coexec/Support/System/Process.h"
#include <map>

namespace coexec::tune {

constexpr llvm::StringLiteral DatabaseName = "compile_commands.json";

/// How a project compiles one source as HIP.
struct ProjectCommand {
  std::string Source; ///< An absolute path.
  std::string Directory;
  std::string Compiler; ///< Without a launcher such as ccache.
  /// Without the source, the outputs, the GPUs and what turns CoExec on.
  CommandLine Flags;
  std::vector<std::string> Gpus; ///< Target IDs; "native" is left out.
  /// Those that it gives our scheduler, such as coexec-effort.
  std::map<std::string, std::string> Settings;
};

/// The commands that compile HIP, in order and without repeats. A relative
/// directory is taken from where \p Path is.
llvm::Expected<std::vector<ProjectCommand>>
parseCompileDatabase(llvm::StringRef Text, llvm::StringRef Path);

/// Fails if the file has none.
llvm::Expected<std::vector<ProjectCommand>>
readCompileDatabase(llvm::StringRef Path);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_COMPILEDATABASE_H
