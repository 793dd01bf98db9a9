//===- Digest.h - Hashes that name contents ---------------------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_DIGEST_H
#define COEXEC_SUPPORT_DIGEST_H

#include "llvm/Support/Error.h"

namespace coexec {

/// The 128-bit XXH3 of \p Bytes, in hexadecimal. The tuner's stores and jobs
/// hold these, so the algorithm cannot change.
std::string digestOf(llvm::StringRef Bytes);

llvm::Expected<std::string> digestOfFile(llvm::StringRef Path);

/// For a key. It is empty unless \p Path is a regular file, since reading a
/// pipe would leave nothing for the compile, which reports any other fault.
std::string digestIfFile(llvm::StringRef Path);

} // namespace coexec

#endif // COEXEC_SUPPORT_DIGEST_H
