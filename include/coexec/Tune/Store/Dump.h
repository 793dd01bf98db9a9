//===- Dump.h - A store's records as one file -------------------*- C++ -*-===//
//
// The JSON form has one record on each line, for diff and grep. The binary form
// is the same document in MessagePack.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_STORE_DUMP_H
#define COEXEC_TUNE_STORE_DUMP_H

#include "coexec/Tune/Store/Records.h"

namespace coexec::tune {

constexpr uint64_t MaxDumpMebibytes = 4096;

enum class Encoding { Json, Binary };

std::string writeDump(const Records &All, Encoding As);

/// Takes either encoding.
llvm::Expected<Records> readDump(llvm::StringRef Bytes);

} // namespace coexec::tune

#endif // COEXEC_TUNE_STORE_DUMP_H
