//===- Toolchain.h - Runs clang with or without CoExec ----------*- C++ -*-===//
//
// Stock is the user's compiler, run alone. Any other candidate is the build
// that the user would get with its entry in a tuned file: by that compiler with
// the plugin, or behind coexec-cc if it cannot load that. coexec-llc judges
// both.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_COMPILE_TOOLCHAIN_H
#define COEXEC_TUNE_COMPILE_TOOLCHAIN_H

#include "coexec/Compile/Report.h"
#include "coexec/Tune/Compile/Candidates.h"
#include "coexec/Tune/Compile/FrontEnd.h"

namespace coexec::tune {

/// What all of an input's candidates share, as do inputs that differ only in
/// their kernel.
struct CompileCommand {
  /// Of all that decides the code, apart from the tools and the candidate.
  std::string digest() const;

  std::shared_ptr<FrontEnd> Source;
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

/// Relative to the running program, so that an installation can be moved.
llvm::Expected<std::string> pluginPath();
llvm::Expected<std::string> toolPath(llvm::StringRef Name);

struct Toolchain {
  static llvm::Expected<Toolchain> find(const ToolchainRequest &Request);

  /// Has CoExec schedule, and the model judge, under the file at \p Path.
  llvm::Error useModelFile(llvm::StringRef Path);

  CompileCommand commandFor(const TuningInput &Input) const;
  /// Those of \p Candidate's entry in a tuned file. This and the next two need
  /// a source that has been prepared.
  AttributeMap entryFor(const CompileCommand &Command,
                        llvm::StringRef Candidate, uint64_t DynamicLds) const;
  /// Gives \p Candidate to \p Kernels, of which stock needs none.
  CompileResult compile(const CompileCommand &Command,
                        llvm::StringRef Candidate,
                        const ChosenKernels &Kernels = {}) const;
  /// The judge's verdicts on \p Image, which is \p Candidate's.
  llvm::Expected<CompileReport> judge(const CompileCommand &Command,
                                      llvm::StringRef Candidate,
                                      const ChosenKernels &Kernels,
                                      llvm::StringRef Image,
                                      llvm::StringRef StockImage) const;

  /// Of the LLVM that generates the candidates' code.
  unsigned backEndMajor() const;

  Compiler Clang;
  std::string Plugin;   ///< Empty if the launcher is used.
  CommandLine Launcher; ///< With its options; empty if the plugin is used.
  std::string Llc;
  /// Of the plugin, or of the launcher's back end, which has the scheduler.
  std::string PluginDigest;
  /// Of the compiler, its libraries, the scheduler, the judge and this program.
  std::string Digest;

  CompileOptions Options;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_TOOLCHAIN_H
