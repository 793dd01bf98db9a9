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
#include "coexec/Tune/Compile/FrontEnd.h"

namespace coexec::tune {

/// Relative to the running program, so that an installation can be moved.
llvm::Expected<std::string> pluginPath();
llvm::Expected<std::string> toolPath(llvm::StringRef Name);

struct Toolchain {
  /// An empty path means the default.
  static llvm::Expected<Toolchain> find(llvm::StringRef CompilerPath,
                                        llvm::StringRef PluginPath,
                                        bool AllowForks);

  /// Has CoExec schedule, and the model judge, under the file at \p Path.
  llvm::Error useModelFile(llvm::StringRef Path);

  /// Gives \p Candidate to \p Kernels of \p Source, which has been prepared.
  CompileResult compile(FrontEnd &Source, llvm::StringRef Candidate,
                        const ChosenKernels &Kernels) const;
  /// The judge's verdicts on \p Image against stock. They are for the run's
  /// launch and model, whatever the candidate has told the scheduler. A kernel
  /// with several recorded shapes must be no worse in any.
  llvm::Expected<CompileReport> judge(FrontEnd &Source,
                                      const ChosenKernels &Kernels,
                                      llvm::StringRef Image) const;

  /// The same, under only what \p Kernels' entries state.
  llvm::Expected<CompileReport> judgeAsStated(FrontEnd &Source,
                                              const ChosenKernels &Kernels,
                                              llvm::StringRef Image) const;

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
