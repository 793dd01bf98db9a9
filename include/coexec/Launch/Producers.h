//===- Producers.h - Whose IR our back end may take -------------*- C++ -*-===//

#ifndef COEXEC_LAUNCH_PRODUCERS_H
#define COEXEC_LAUNCH_PRODUCERS_H

#include "llvm/Support/Error.h"

namespace coexec::launch {

/// From the line of `clang --version` that has it; 0 if that is not Clang's.
unsigned majorOf(llvm::StringRef Version);

/// Fails if the compiler that \p Version names, as `clang --version` does, is
/// not one whose code we may replace. \p AllowForks opts in to vendors' forks.
llvm::Error checkProducer(llvm::StringRef Version, bool AllowForks);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_PRODUCERS_H
