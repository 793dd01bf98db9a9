//===- SideFiles.h - Flags that write more than the output ------*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_SIDEFILES_H
#define COEXEC_TUNE_INPUT_SIDEFILES_H

#include "coexec/Support/System/Process.h"

namespace coexec::tune {

/// \p Command without the flags that have the driver, the front end, LLVM, lld
/// or the plugin write a file of their own, however they are passed on.
CommandLine withoutSideFiles(llvm::ArrayRef<std::string> Command);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_SIDEFILES_H
