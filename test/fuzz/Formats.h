//===- Formats.h - Every format that we parse ourselves ---------*- C++ -*-===//

#ifndef COEXEC_TEST_FUZZ_FORMATS_H
#define COEXEC_TEST_FUZZ_FORMATS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace coexec::fuzz {

struct Format {
  llvm::StringRef Name;
  llvm::StringRef Seed; ///< A valid file, relative to test/.
  /// Reads the bytes and uses the result. Returns whether they were accepted.
  bool (*Accepts)(llvm::StringRef Bytes);
};

llvm::ArrayRef<Format> allFormats();

} // namespace coexec::fuzz

#endif // COEXEC_TEST_FUZZ_FORMATS_H
