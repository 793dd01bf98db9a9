//===- Interface.h - What linkers and loaders see of an object --*- C++ -*-===//

#ifndef COEXEC_OBJECT_INTERFACE_H
#define COEXEC_OBJECT_INTERFACE_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// Fails unless the two object files are for the same GPU, features and ABI,
/// share the same symbols with others, and have kernels that launch and
/// round alike.
llvm::Error checkSameInterface(llvm::StringRef Ours, llvm::StringRef Theirs);

/// The same for each kernel of \p Ours alone, which need not have all of
/// theirs. Only those that differ are listed, each with how it does.
llvm::Expected<llvm::StringMap<std::string>>
findKernelMismatches(llvm::StringRef Ours, llvm::StringRef Theirs);

} // namespace coexec

#endif // COEXEC_OBJECT_INTERFACE_H
