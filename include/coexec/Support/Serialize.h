//===- Serialize.h - Plain structs to JSON and back -------------*- C++ -*-===//
//
// A struct lists its fields once, and that list serves both directions:
//
//   struct Point {
//     int64_t X = 0;
//     std::optional<std::string> Label;
//
//     void fields(auto &&Field) {
//       Field("x", X);
//       Field("label", Label);
//     }
//   };
//
// Point{3} is then {"x":3}. An empty optional is left out, so a new optional
// field does not change how an old record is written. Reading an unknown field
// is an error, since dropping it would lose data silently.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_SERIALIZE_H
#define COEXEC_SUPPORT_SERIALIZE_H

#include "coexec/Support/EnumNames.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/Text.h"
#include "llvm/Support/JSON.h"
#include <map>

namespace coexec {

template <typename T>
concept JsonRecord = requires(T &R) { R.fields(0); };

template <NamedEnum T> llvm::json::Value toJSON(T Value) {
  return nameOf(Value);
}

template <NamedEnum T>
bool fromJSON(const llvm::json::Value &From, T &To, llvm::json::Path Path) {
  const auto Found = valueNamed<T>(From.getAsString().value_or(""));
  if (Found)
    To = *Found;
  else
    Path.report("unknown name");
  return Found.has_value();
}

template <typename T> inline constexpr bool IsOptional = false;
template <typename T> inline constexpr bool IsOptional<std::optional<T>> = true;

using TextMap = std::map<std::string, std::string>;
llvm::json::Object objectOf(const TextMap &Fields);

template <JsonRecord T> llvm::json::Value toJSON(const T &From) {
  llvm::json::Object To;
  const_cast<T &>(From).fields(
      [&]<typename F>(llvm::StringLiteral Name, const F &Field) {
        if constexpr (std::is_same_v<F, std::string>)
          To[Name] = llvm::json::isUTF8(Field) ? Field : printableLines(Field);
        else if constexpr (std::is_same_v<F, TextMap>)
          To[Name] = objectOf(Field);
        else if constexpr (!IsOptional<F>)
          To[Name] = Field;
        else if (Field)
          To[Name] = *Field;
      });
  return To;
}

template <JsonRecord T>
bool fromJSON(const llvm::json::Value &From, T &To, llvm::json::Path Path) {
  llvm::json::ObjectMapper Fields(From, Path);
  bool Ok = static_cast<bool>(Fields);
  size_t Known = 0;
  To.fields([&](llvm::StringLiteral Name, auto &Field) {
    Ok = Ok && Fields.map(Name, Field);
    Known += Ok && From.getAsObject()->get(Name);
  });
  if (!Ok || Known == From.getAsObject()->size())
    return Ok;
  Path.report("unknown field");
  return false;
}

/// Prints one line with sorted keys, so that equal values give equal bytes.
std::string toJsonText(const llvm::json::Value &Value);

/// \p RootName is what errors call the whole of \p Value.
template <typename T>
llvm::Expected<T> decodeJson(const llvm::json::Value &Value,
                             llvm::StringRef RootName) {
  llvm::json::Path::Root Root(RootName);
  if (T Decoded; fromJSON(Value, Decoded, Root))
    return Decoded;
  return Root.getError();
}

template <typename T>
llvm::Expected<T> decodeJsonText(llvm::StringRef Text,
                                 llvm::StringRef RootName) {
  llvm::Expected<llvm::json::Value> Value = parseJson(Text);
  return Value ? decodeJson<T>(*Value, RootName) : Value.takeError();
}

/// The "format" and "version" fields at the top of a document. A release reads
/// every version up to its own.
struct FileFormat {
  llvm::StringLiteral Name;
  int64_t Version;

  /// Adds the two fields to \p Document, which is an object.
  llvm::json::Value stamp(llvm::json::Value Document) const;
  /// Removes them, or says why this release cannot read the document.
  llvm::Error unstamp(llvm::json::Value &Document) const;
};

} // namespace coexec

#endif // COEXEC_SUPPORT_SERIALIZE_H
