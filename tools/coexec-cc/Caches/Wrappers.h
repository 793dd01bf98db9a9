//===- Wrappers.h - What stands between us and the compiler -----*- C++ -*-===//

#ifndef COEXEC_CC_CACHES_WRAPPERS_H
#define COEXEC_CC_CACHES_WRAPPERS_H

#include "coexec/Support/System/Process.h"

namespace coexec {

struct Unwrapped {
  CommandLine Cache; ///< ccache or sccache, if there is one, with its options.
  CommandLine Compile; ///< The compiler and its arguments.
};

/// Whether a link to us at \p Path poses as a compiler.
bool hasCompilersName(llvm::StringRef Path);

/// The program that such a link stands for, which may be a link to a cache
/// unless \p SkipsWrappers. Exits if there is none.
std::string compilerBehind(llvm::StringRef Link, bool SkipsWrappers);

/// Takes caches and distributors off \p Command, even one that a link disguises
/// as the compiler. The variables that a leading `env` sets become our own.
Unwrapped unwrap(llvm::ArrayRef<std::string> Command);

} // namespace coexec

#endif // COEXEC_CC_CACHES_WRAPPERS_H
