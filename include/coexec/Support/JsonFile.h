//===- JsonFile.h - Reads JSON that may be malformed ------------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_JSONFILE_H
#define COEXEC_SUPPORT_JSONFILE_H

#include "llvm/Support/JSON.h"

namespace coexec {

/// Like llvm::json::parse, but takes every encoding that decodeText does, and
/// refuses nesting that would overflow the stack.
llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef Text);

/// The error does not name the file, so that the caller can say what it is for.
llvm::Expected<llvm::json::Value> readJsonFile(llvm::StringRef Path,
                                               unsigned MaxMebibytes);

} // namespace coexec

#endif // COEXEC_SUPPORT_JSONFILE_H
