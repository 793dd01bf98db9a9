//===- Text.h - Decodes input text, and escapes output ----------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_TEXT_H
#define COEXEC_SUPPORT_TEXT_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace coexec {

/// Converts UTF-16 with a byte order mark to UTF-8, and drops UTF-8's own mark.
/// The result points into \p Bytes or \p Storage.
llvm::StringRef decodeText(llvm::StringRef Bytes, std::string &Storage);

/// Decodes \p Bytes, and undoes what editors and web pages do to source text:
/// CR and CRLF become LF, and no-break spaces become spaces.
std::string normaliseText(llvm::StringRef Bytes);

/// \p Text as one line of valid UTF-8 without control characters, so that a
/// name from an input file cannot steer a terminal or break a document.
std::string printable(llvm::StringRef Text);

/// Applies printable to each line of \p Text, and keeps the line ends.
std::string printableLines(llvm::StringRef Text);

/// Prints up to ten significant digits, so that any 32-bit integer is exact.
std::string formatNumber(double Value);

/// Such as "1 launch" or "2 launches". \p Ending makes the plural.
std::string counted(uint64_t Count, llvm::StringRef Noun,
                    llvm::StringRef Ending = "s");

} // namespace coexec

#endif // COEXEC_SUPPORT_TEXT_H
