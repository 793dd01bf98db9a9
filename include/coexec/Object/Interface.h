//===- Interface.h - What linkers and loaders see of an object --*- C++ -*-===//

#ifndef COEXEC_OBJECT_INTERFACE_H
#define COEXEC_OBJECT_INTERFACE_H

#include "llvm/Support/Error.h"

namespace coexec {

/// Fails unless the two object files are for the same GPU, features and ABI,
/// share the same symbols with others, and have kernels that launch and
/// round alike.
llvm::Error checkSameInterface(llvm::StringRef Ours, llvm::StringRef Theirs);

} // namespace coexec

#endif // COEXEC_OBJECT_INTERFACE_H
