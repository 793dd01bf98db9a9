//===- TunedFile.cpp - The winners that coexec-tune exports ---------------===//

#include "coexec/Support/TunedFile.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/KernelName.h"
#include <set>

using namespace llvm;

namespace coexec {
namespace {

constexpr unsigned MaxMebibytes = 64;

struct Entry {
  std::string Name;
  std::string Gpu;
  TextMap Attributes;
};

bool fromJSON(const json::Value &Value, Entry &E, json::Path Where) {
  json::ObjectMapper Fields(Value, Where);
  return Fields && Fields.map("name", E.Name) && Fields.map("gpu", E.Gpu) &&
         Fields.map("attributes", E.Attributes);
}

Expected<std::vector<Entry>> readEntries(StringRef Path) {
  Expected<json::Value> Document = readJsonFile(Path, MaxMebibytes);
  if (!Document)
    return Document.takeError();
  const json::Object *Top = Document->getAsObject();
  if (!Top || Top->getString("format") != TunedFormat.Name)
    return createStringError("it is not what `coexec-tune export` writes");
  if (Top->getInteger("version") != TunedFormat.Version)
    return createStringError("this plugin reads only version 1");
  json::Path::Root Root("file");
  std::vector<Entry> Entries;
  if (!json::ObjectMapper(*Document, Root).map("kernels", Entries))
    return Root.getError();
  std::set<std::pair<StringRef, StringRef>> Seen;
  for (const Entry &E : Entries)
    if (!Seen.emplace(E.Name, E.Gpu).second)
      return createStringError("it lists '" + E.Name + "' twice for " + E.Gpu);
  return Entries;
}

} // namespace

Expected<TunedFile> TunedFile::read(StringRef Path) {
  Expected<std::vector<Entry>> Entries = readEntries(Path);
  if (!Entries)
    return createFileError(Path, Entries.takeError());
  TunedFile File;
  for (Entry &E : *Entries) {
    if (Expected<TargetId> Target = TargetId::parse(E.Gpu))
      File.Winners.emplace(E.Name, Winner{*Target, std::move(E.Attributes)});
    else
      File.Unusable.push_back(("'" + Path + "': the winner for '" + E.Name +
                               "' is ignored, since " +
                               toString(Target.takeError()))
                                  .str());
  }
  return File;
}

const TunedFile::Winner *TunedFile::nearest(StringRef Symbol,
                                            const TargetId &Target) const {
  const auto Nearness = [&](const TargetId &Own) {
    return std::tuple(Own.agreesWith(Target), Own.Xnack == Target.Xnack,
                      Own.Sramecc == Target.Sramecc);
  };
  const Winner *Best = nullptr;
  for (const StringRef Name : {Symbol, withoutUnitId(Symbol)})
    for (const Winner &W :
         make_second_range(make_range(Winners.equal_range(Name.str()))))
      if (W.Target.Processor == Target.Processor &&
          (!Best || Nearness(W.Target) > Nearness(Best->Target)))
        Best = &W;
  return Best;
}

} // namespace coexec
