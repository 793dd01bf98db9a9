//===- Text.h - Names, digests and whole files ------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_TEXT_H
#define COEXEC_TUNE_TEXT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <array>
#include <optional>
#include <string>

namespace coexec::tune {

/// How files spell each value of an enumeration.
template <typename Enum> inline constexpr std::array<const char *, 0> Names;

template <typename Enum> llvm::StringRef nameOf(Enum Value) {
  return Names<Enum>[static_cast<size_t>(Value)];
}

template <typename Enum> std::optional<Enum> valueNamed(llvm::StringRef Name) {
  for (size_t I = 0; I < Names<Enum>.size(); ++I)
    if (Name == Names<Enum>[I])
      return static_cast<Enum>(I);
  return std::nullopt;
}

/// 128 bits in hexadecimal. Stored keys depend on it, so it cannot change.
std::string digestOf(llvm::StringRef Bytes);

/// The present time in UTC, in a form that sorts.
std::string currentDate();

/// Valid UTF-8, with no control characters but line ends.
std::string printable(llvm::StringRef Text);

/// With up to ten significant digits.
std::string formatNumber(double Value);

/// The error names the file.
llvm::Expected<std::string> readFile(llvm::StringRef Path,
                                     uint64_t MaxMebibytes);

/// Replaces the file in one step. "-" is standard output.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Bytes);

} // namespace coexec::tune

#endif // COEXEC_TUNE_TEXT_H
