//===- EnumNames.h - Enumerators to strings and back ------------*- C++ -*-===//
//
// An enumeration opts in by listing its names in order, in its own namespace:
//
//   enum class Colour { Red, Green };
//   constexpr auto enumNames(Colour) { return std::array{"red", "green"}; }
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_ENUMNAMES_H
#define COEXEC_SUPPORT_ENUMNAMES_H

#include "coexec/Support/Assert.h"
#include "llvm/ADT/StringRef.h"
#include <optional>

namespace coexec {

template <typename T>
concept NamedEnum =
    std::is_enum_v<T> && requires(T Value) { enumNames(Value); };

template <NamedEnum Enum> llvm::StringRef nameOf(Enum Value) {
  const auto Names = enumNames(Value);
  const auto Index = static_cast<size_t>(Value);
  COEXEC_ASSERT(Index < Names.size(), "an enumerator has no name");
  return Names[Index];
}

template <NamedEnum Enum> std::optional<Enum> valueNamed(llvm::StringRef Name) {
  const auto Names = enumNames(Enum());
  for (size_t I = 0; I < Names.size(); ++I)
    if (Name == Names[I])
      return static_cast<Enum>(I);
  return std::nullopt;
}

} // namespace coexec

#endif // COEXEC_SUPPORT_ENUMNAMES_H
