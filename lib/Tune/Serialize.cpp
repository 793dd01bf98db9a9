//===- Serialize.cpp - Plain data to JSON and back ------------------------===//

#include "coexec/Tune/Serialize.h"

using namespace llvm;

namespace coexec::tune {

json::Object objectOf(const TextMap &Fields) {
  json::Object All;
  for (const auto &[Name, Value] : Fields)
    All[printable(Name)] = printable(Value);
  return All;
}

std::string toText(const json::Value &Value) {
  std::string Text;
  raw_string_ostream(Text) << Value;
  return Text;
}

json::Value Format::stamp(json::Value Document) const {
  (*Document.getAsObject())["format"] = StringRef(Name);
  (*Document.getAsObject())["version"] = Version;
  return Document;
}

Error Format::unstamp(json::Value &Document) const {
  json::Object *Top = Document.getAsObject();
  if (!Top || Top->getString("format") != Name)
    return createStringError("its format is not '" + Name + "'");
  const int64_t Found = Top->getInteger("version").value_or(0);
  if (Found < 1)
    return createStringError("it has no valid version");
  if (Found > Version)
    return createStringError("it has version " + Twine(Found) +
                             ", from a newer release; this one reads up to " +
                             Twine(Version));
  Top->erase("format");
  Top->erase("version");
  return Error::success();
}

} // namespace coexec::tune
