//===- Interface.h - What linkers and loaders see of an object --*- C++ -*-===//

#ifndef COEXEC_LAUNCH_INTERFACE_H
#define COEXEC_LAUNCH_INTERFACE_H

#include "llvm/Support/Error.h"

namespace coexec::launch {

/// Fails unless the two object files are for the same GPU, features and ABI,
/// share the same symbols with others, and have kernels that launch alike.
llvm::Error checkSameInterface(llvm::StringRef Ours, llvm::StringRef Theirs);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_INTERFACE_H
