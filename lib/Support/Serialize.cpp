//===- Serialize.cpp - Plain structs to JSON and back ---------------------===//

#include "coexec/Support/Serialize.h"

using namespace llvm;

namespace coexec {

json::Object objectOf(const TextMap &Fields) {
  json::Object All;
  for (const auto &[Name, Value] : Fields)
    All[printableLines(Name)] = printableLines(Value);
  return All;
}

std::string toJsonText(const json::Value &Value) {
  std::string Text;
  raw_string_ostream(Text) << Value;
  return Text;
}

json::Value FileFormat::stamp(json::Value Document) const {
  COEXEC_ASSERT(Document.getAsObject(), "only an object can hold a format");
  (*Document.getAsObject())["format"] = StringRef(Name);
  (*Document.getAsObject())["version"] = Version;
  return Document;
}

Error FileFormat::unstamp(json::Value &Document) const {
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

} // namespace coexec
