//===- Competition.h - Has coexec-llc compete with one object --*- C++ -*-===//

#ifndef COEXEC_LAUNCH_COMPETITION_H
#define COEXEC_LAUNCH_COMPETITION_H

#include "coexec/Compile/Report.h"
#include "coexec/Support/System/Process.h"
#include "coexec/Support/TunedFile.h"

namespace coexec::launch {

/// What the user gives coexec-cc ahead of the compiler.
struct Options {
  bool AllowForks = false;
  bool Force = false; ///< Ours need only be safe, and is required.
  bool OptIn = false; ///< Only marks and the tuned file select kernels.
  bool Verbose = false;
  /// Our back end has this long for each kernel, so that a hang ends.
  Seconds TimeLimit = std::chrono::minutes(10);
  CommandLine Settings; ///< For coexec-llc.
  TunedFile Tuned;      ///< The one that they name.
  /// If it is set, it gets each job's report, and only warnings are printed.
  /// The subject is such as "gemm.hip for gfx942".
  std::function<void(llvm::StringRef Subject, const CompileReport &)> Listener;
};

/// Fails if coexec-llc does not take \p Flags, with its reason.
llvm::Error checkFlags(const CommandLine &Flags);

struct Entry {
  std::string Bitcode; ///< The path of what the compiler's back end has read.
  /// The path of the relocatable object that it has written. The winners end up
  /// there.
  std::string Object;
  CommandLine Flags;   ///< Of that back end, as coexec-llc takes them.
  std::string Version; ///< The line that names the compiler.
  /// Those that Screening finds. If ours cannot be made for all of them, it is
  /// made for those that it can.
  std::vector<std::string> Kernels;
};

/// What coexec-llc says is appended to \p Messages.
llvm::Expected<CompileReport> compete(const Entry &Theirs, const Options &Asked,
                                      std::string &Messages);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_COMPETITION_H
