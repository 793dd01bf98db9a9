//===- Probe.h - Tells whether a compiler runs the plugin -------*- C++ -*-===//
//
// LLVM takes an unknown strategy for its default, so a compile can succeed
// although the plugin never ran. The proof that it did is a remark in the
// compiler's optimisation record:
//
//   --- !Passed
//   Pass:     coexec
//   Name:     Verdict
//   Function: gemm
//
// Only these fields and the keys of the arguments are read, so a remark's
// wording is free to change.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_COMPILE_PROBE_H
#define COEXEC_TUNE_COMPILE_PROBE_H

#include "coexec/Support/System/Process.h"
#include "coexec/Tune/Compile/Compiler.h"

namespace coexec::tune {

constexpr llvm::StringLiteral ProbeKernel = "probe";

/// Has \p Command, which ends in a compiler's flags, compile a matrix loop that
/// is marked for CoExec and needs no ROCm.
llvm::Error compileProbe(CommandLine Command);

/// Fails if the plugin does not load, or does not survive that loop. A fork of
/// the same version may pass the first test and fail the second.
llvm::Error checkLoads(const Compiler &Clang, const std::string &Plugin);

/// Flags that make clang write the plugin's remarks to \p Path.
CommandLine clangRemarkFlags(const std::string &Path);

/// Flags for clang that make lld do so, where it generates the code.
CommandLine linkerRemarkFlags(const std::string &Path);

/// Options that make coexec-cc's back end do so.
CommandLine launcherRemarkFlags(const std::string &Path);

/// Each holds functions' symbols.
struct PluginRemarks {
  std::set<std::string> Seen; ///< It scheduled them, or saw and declined them.
  std::set<std::string> Proven;
  std::set<std::string> WithDroppedPlan; ///< A faster one was not proven.
};

llvm::Expected<PluginRemarks> readRemarks(llvm::StringRef Path);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_PROBE_H
