//===- Installation.h - Finds our programs and the compilers ----*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_INSTALLATION_H
#define COEXEC_TUNE_COMPILE_INSTALLATION_H

#include "llvm/Support/Error.h"

namespace coexec::tune {

/// Relative to the running program, so that an installation can be moved.
llvm::Expected<std::string> pluginPath();

/// coexec-cc, or its back end coexec-llc, beside the running program.
llvm::Expected<std::string> toolPath(llvm::StringRef Name);

/// The clang of the ROCm in ROCM_PATH, in /opt/rocm, or behind an amdclang or a
/// hipcc in PATH. Empty if there is none.
std::string rocmCompiler();

/// The clang of the LLVM that we were built with, or else clang-N in PATH.
std::string ownCompiler();

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_INSTALLATION_H
