//===- ScratchDirectory.h - A directory that always goes away ---*- C++ -*-===//

#ifndef COEXEC_CC_SCRATCHDIRECTORY_H
#define COEXEC_CC_SCRATCHDIRECTORY_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include <string>

namespace coexec {

/// Runs \p Work in a child process, with a new directory, and returns its exit
/// code. An interrupt can thus end the work at once, and leave us to call
/// \p Afterwards and to clean up, before we end by the same signal. The path is
/// empty if no directory can be made, in TMPDIR or in the usual places.
int withScratchDirectory(
    llvm::function_ref<int(const std::string &)> Work,
    llvm::function_ref<void(const std::string &)> Afterwards = nullptr);

} // namespace coexec

#endif // COEXEC_CC_SCRATCHDIRECTORY_H
