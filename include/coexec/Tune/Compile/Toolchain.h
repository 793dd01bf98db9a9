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

#include "coexec/Tune/Compile/Candidates.h"
#include "coexec/Tune/Compile/FrontEnd.h"

namespace coexec::tune {

/// What all of an input's candidates share, as do inputs that differ only in
/// their kernel.
struct CompileCommand {
  /// Fails if the source does not preprocess.
  llvm::Error prepare() const;
  /// Of all that decides the code, apart from the tools and the candidate.
  std::string digest() const;
  FrontEnd &frontEndFor(llvm::StringRef Candidate) const;

  std::shared_ptr<FrontEnd> Baseline;
  /// The same, unless stock's compiler is another.
  std::shared_ptr<FrontEnd> ForCandidates;
  /// What the project gives the scheduler, unless a candidate says otherwise.
  AttributeMap Settings;
  std::string Gpu;
};

/// By symbol, each with its dynamic LDS.
using ChosenKernels = std::map<std::string, uint64_t>;

/// An empty path means the default.
struct ToolchainRequest {
  std::string Compiler;
  std::string Plugin;
  bool AllowForks = false;
};

/// The one that is \p Named, or else ROCm's, our own LLVM's, or the newest
/// older one.
llvm::Expected<Compiler> baselineCompiler(llvm::StringRef Named);

struct Toolchain {
  static llvm::Expected<Toolchain> find(const ToolchainRequest &Request);

  /// Has CoExec schedule, and the model judge, under the file at \p Path.
  llvm::Error useModelFile(llvm::StringRef Path);

  CompileCommand commandFor(const TuningInput &Input) const;
  /// \p Command has been prepared. CoExec schedules every function, or only
  /// the kernels in \p Only if there are any.
  CompileResult compile(const CompileCommand &Command,
                        llvm::StringRef Candidate, uint64_t DynamicLds,
                        const ChosenKernels &Only = {}) const;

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

  CompileOptions Options;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_TOOLCHAIN_H
