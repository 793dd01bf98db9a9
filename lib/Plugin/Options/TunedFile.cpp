//===- TunedFile.cpp - The winners that coexec-tune exports ---------------===//

#include "coexec/Plugin/Options/TunedFile.h"
#include "coexec/Plugin/Host/ExpertMode.h"
#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Support/JsonFile.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr int64_t FormatVersion = 1;
constexpr unsigned MaxMebibytes = 64;

struct Entry {
  std::string Name;
  std::string Gpu;
  AttributeValues Attributes;
};

bool fromJSON(const json::Value &Value, Entry &E, json::Path Where) {
  json::ObjectMapper Fields(Value, Where);
  return Fields && Fields.map("name", E.Name) && Fields.map("gpu", E.Gpu) &&
         Fields.map("attributes", E.Attributes);
}

Expected<TunedKernels> read(StringRef Path) {
  Expected<json::Value> Document = readJsonFile(Path, MaxMebibytes);
  if (!Document)
    return Document.takeError();
  const json::Object *Top = Document->getAsObject();
  if (!Top || Top->getString("format") != "coexec-tuned")
    return createStringError("it is not what `coexec-tune export` writes");
  if (Top->getInteger("version") != FormatVersion)
    return createStringError("this plugin reads only version 1");
  json::Path::Root Root("file");
  std::vector<Entry> Entries;
  if (!json::ObjectMapper(*Document, Root).map("kernels", Entries))
    return Root.getError();

  TunedKernels Kernels;
  for (const Entry &E : Entries) {
    for (const auto &[Name, Value] : E.Attributes) {
      if (Name != ExpertModeName && !isSetting(Name))
        return createStringError("'" + Name + "' is not a setting");
      if (Name == ExpertModeName && Value != "true" && Value != "false")
        return createStringError("'" + Name + "' must be true or false");
    }
    if (!Kernels.try_emplace({E.Name, E.Gpu}, E.Attributes).second)
      return createStringError("it lists '" + E.Name + "' twice for " + E.Gpu);
  }
  return Kernels;
}

} // namespace

Expected<TunedKernels> readTunedFile(StringRef Path) {
  Expected<TunedKernels> Kernels = read(Path);
  if (!Kernels)
    return createFileError(Path, Kernels.takeError());
  return Kernels;
}

} // namespace coexec
