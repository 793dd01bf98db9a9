//===- Toolchain.h - Runs clang with or without CoExec ----------*- C++ -*-===//
//
// Stock is always the baseline compiler, run alone. The other candidates take
// the first of these routes that is open:
//
// 1. That compiler, with the plugin.
// 2. That compiler, behind coexec-cc.
// 3. Our own LLVM's clang with the plugin, if we chose the baseline ourselves
//    and coexec-cc may not take its IR.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_COMPILE_TOOLCHAIN_H
#define COEXEC_TUNE_COMPILE_TOOLCHAIN_H

#include "coexec/Support/Process.h"
#include "coexec/Tune/Compile/Candidates.h"
#include "coexec/Tune/Compile/Compiler.h"
#include "coexec/Tune/Input/TuningInput.h"
#include <set>

namespace coexec::tune {

/// The part of an input's command line that all candidates share.
struct CompileCommand {
  CommandLine Args;
  CommandLine BaselineArgs; ///< For stock, whose compiler may be another.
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

/// An empty path means the default.
struct ToolchainRequest {
  std::string Compiler;
  std::string Plugin;
  bool AllowForks = false;
};

/// The one that is \p Named, or else ROCm's, or else our own LLVM's.
llvm::Expected<Compiler> baselineCompiler(llvm::StringRef Named);

struct Toolchain {
  static llvm::Expected<Toolchain> find(const ToolchainRequest &Request);

  /// Has CoExec schedule, and the model judge, under the file at \p Path.
  llvm::Error useModelFile(llvm::StringRef Path);

  llvm::Expected<CompileCommand> commandFor(const TuningInput &Input) const;
  CompileResult compile(const CompileCommand &Command,
                        llvm::StringRef Candidate, uint64_t DynamicLds) const;

  /// Of the LLVM that generates the candidates' code.
  unsigned backEndMajor() const;

  Compiler Baseline;
  Compiler ForCandidates;
  std::string Plugin;   ///< Empty if the launcher is used.
  CommandLine Launcher; ///< With its options; empty if the plugin is used.
  std::string Notice;   ///< What the user has to know about the route.
  /// Of the plugin, or of the launcher's back end, which has the scheduler.
  std::string PluginDigest;
  /// Of the compilers, their libraries, the scheduler and this program.
  std::string Digest;

  CommandLine Flags;     ///< The user's, for every source.
  std::string ModelFile; ///< An absolute path, or empty.
  std::string ModelDigest;
  Seconds Timeout{600};
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_TOOLCHAIN_H
