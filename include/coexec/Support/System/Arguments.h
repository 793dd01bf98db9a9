//===- Arguments.h - Reading a compiler's command line ----------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_SYSTEM_ARGUMENTS_H
#define COEXEC_SUPPORT_SYSTEM_ARGUMENTS_H

#include "coexec/Support/System/Process.h"

namespace coexec {

/// Replaces each @file that can be read with the arguments in it.
CommandLine withResponseFiles(const CommandLine &Command);

/// The text after the last \p Prefix that starts an argument; empty if none.
llvm::StringRef suffixOf(const CommandLine &Job, llvm::StringRef Prefix);

/// The argument after the last \p Flag; empty if there is none.
llvm::StringRef valueOf(const CommandLine &Job, llvm::StringRef Flag);

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_ARGUMENTS_H
