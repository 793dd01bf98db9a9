//===- Installation.h - Where our other files are ---------------*- C++ -*-===//
//
// Everything is found from the running program, so a tree can be moved.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_INSTALLATION_H
#define COEXEC_TUNE_INSTALLATION_H

#include "llvm/Support/Error.h"

namespace coexec::tune {

std::string workerPath();
llvm::Expected<std::string> pluginPath();

/// The clang of the LLVM that we were built with, or else its namesake in PATH.
std::string defaultCompiler();

} // namespace coexec::tune

#endif // COEXEC_TUNE_INSTALLATION_H
