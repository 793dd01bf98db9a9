//===- Installation.h - Finds the plugin and its compiler -------*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_INSTALLATION_H
#define COEXEC_TUNE_COMPILE_INSTALLATION_H

#include "llvm/Support/Error.h"

namespace coexec::tune {

/// Relative to the running program, so that an installation can be moved.
llvm::Expected<std::string> pluginPath();

/// The clang of the LLVM that we were built with, or else clang-N in PATH.
std::string defaultCompiler();

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_INSTALLATION_H
