//===- Probe.h - Tries a compiler on a small kernel -------------*- C++ -*-===//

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

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_PROBE_H
