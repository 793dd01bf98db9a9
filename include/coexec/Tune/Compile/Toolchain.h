//===- Toolchain.h - Runs clang with or without the plugin ------*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_TOOLCHAIN_H
#define COEXEC_TUNE_COMPILE_TOOLCHAIN_H

#include "coexec/Support/Process.h"
#include "coexec/Tune/Compile/Candidates.h"
#include "coexec/Tune/Input/TuningInput.h"
#include <set>

namespace coexec::tune {

/// The part of an input's command line that all candidates share.
struct CompileCommand {
  CommandLine Args;
  /// Of the flags and the preprocessed source. It leaves out the source's path,
  /// so that stored results survive a move.
  std::string Digest;
};

enum class CompileStatus { Ok, Failed, TimedOut, NotRun };

struct CompileResult {
  CompileStatus Status = CompileStatus::Ok;
  std::string Detail = {};
  std::string Image = {};                  ///< The code object.
  std::set<std::string> SeenByPlugin = {}; ///< The symbols that it ran on.
};

struct Toolchain {
  /// An empty argument means the one that this tuner was built with.
  static llvm::Expected<Toolchain> find(llvm::StringRef Compiler,
                                        llvm::StringRef Plugin);

  /// Has CoExec schedule, and the model judge, under the file at \p Path.
  llvm::Error useModelFile(llvm::StringRef Path);

  llvm::Expected<CompileCommand> commandFor(const TuningInput &Input) const;
  CompileResult compile(const CompileCommand &Command,
                        llvm::StringRef Candidate, uint64_t DynamicLds) const;

  std::string Compiler;
  std::string Plugin;
  std::string Version; ///< The line from `clang --version`.
  unsigned Major = 0;
  std::string PluginDigest;
  /// Of the compiler, its libraries, the plugin and this program.
  std::string Digest;

  CommandLine Flags;     ///< The user's, for every source.
  std::string ModelFile; ///< An absolute path, or empty.
  std::string ModelDigest;
  Seconds Timeout{600};
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_TOOLCHAIN_H
