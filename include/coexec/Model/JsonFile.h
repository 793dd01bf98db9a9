//===- JsonFile.h - JSON files that people edit -----------------*- C++ -*-===//

#ifndef COEXEC_MODEL_JSONFILE_H
#define COEXEC_MODEL_JSONFILE_H

#include "llvm/Support/JSON.h"

namespace coexec {

/// Takes UTF-8 or UTF-16, with or without a byte order mark.
llvm::StringRef decodeText(llvm::StringRef Bytes, std::string &Storage);

llvm::Expected<llvm::json::Value> parseJson(llvm::StringRef Text);

/// The error does not name the file.
llvm::Expected<llvm::json::Value> readJsonFile(llvm::StringRef Path,
                                               unsigned MaxMebibytes);

} // namespace coexec

#endif // COEXEC_MODEL_JSONFILE_H
