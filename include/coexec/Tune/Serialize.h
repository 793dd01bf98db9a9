//===- Serialize.h - Plain data to JSON and back ----------------*- C++ -*-===//
//
// A record lists its fields once, in `fields`, for both directions. Absent
// optional fields are left out, and unknown fields are errors.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_SERIALIZE_H
#define COEXEC_TUNE_SERIALIZE_H

#include "coexec/Tune/Text.h"
#include "llvm/Support/JSON.h"

namespace coexec::tune {

template <typename T>
concept Record = requires(T &R) { R.fields(0); };

template <typename T>
concept NamedEnum = std::is_enum_v<T> && !Names<T>.empty();

template <NamedEnum T> llvm::json::Value toJSON(T Value) {
  return nameOf(Value);
}

template <NamedEnum T>
bool fromJSON(const llvm::json::Value &From, T &To, llvm::json::Path Where) {
  const auto Found = valueNamed<T>(From.getAsString().value_or(""));
  if (Found)
    To = *Found;
  else
    Where.report("unknown name");
  return Found.has_value();
}

template <typename T> inline constexpr bool IsOptional = false;
template <typename T> inline constexpr bool IsOptional<std::optional<T>> = true;

using TextMap = std::map<std::string, std::string>;
llvm::json::Object objectOf(const TextMap &Fields);

template <Record T> llvm::json::Value toJSON(const T &From) {
  llvm::json::Object To;
  const_cast<T &>(From).fields(
      [&]<typename F>(llvm::StringLiteral Name, const F &Field) {
        if constexpr (std::is_same_v<F, std::string>)
          To[Name] = llvm::json::isUTF8(Field) ? Field : printable(Field);
        else if constexpr (std::is_same_v<F, TextMap>)
          To[Name] = objectOf(Field);
        else if constexpr (!IsOptional<F>)
          To[Name] = Field;
        else if (Field)
          To[Name] = *Field;
      });
  return To;
}

template <Record T>
bool fromJSON(const llvm::json::Value &From, T &To, llvm::json::Path Where) {
  llvm::json::ObjectMapper Fields(From, Where);
  bool Good = static_cast<bool>(Fields);
  size_t Known = 0;
  To.fields([&](llvm::StringLiteral Name, auto &Field) {
    Good = Good && Fields.map(Name, Field);
    Known += Good && From.getAsObject()->get(Name);
  });
  if (!Good || Known == From.getAsObject()->size())
    return Good;
  Where.report("unknown field");
  return false;
}

/// On one line, with sorted keys.
std::string toText(const llvm::json::Value &Value);

template <typename T>
llvm::Expected<T> decode(const llvm::json::Value &Value, llvm::StringRef What) {
  llvm::json::Path::Root Root(What);
  if (T Decoded; fromJSON(Value, Decoded, Root))
    return Decoded;
  return Root.getError();
}

/// What a file says of itself. Releases go on reading every earlier version.
struct Format {
  llvm::StringLiteral Name;
  int64_t Version;

  llvm::json::Value stamp(llvm::json::Value Document) const;
  /// Removes the stamp, or says why this release cannot read the document.
  llvm::Error unstamp(llvm::json::Value &Document) const;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_SERIALIZE_H
