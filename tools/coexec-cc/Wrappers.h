//===- Wrappers.h - What stands between us and the compiler -----*- C++ -*-===//

#ifndef COEXEC_CC_WRAPPERS_H
#define COEXEC_CC_WRAPPERS_H

#include "coexec/Support/System/Process.h"

namespace coexec {

struct Unwrapped {
  CommandLine Cache; ///< ccache or sccache, if there is one, with its options.
  CommandLine Compile; ///< The compiler and its arguments.
};

/// Takes caches and distributors off \p Command, even one that a link disguises
/// as the compiler. The variables that a leading `env` sets become our own.
Unwrapped unwrap(llvm::ArrayRef<std::string> Command);

} // namespace coexec

#endif // COEXEC_CC_WRAPPERS_H
