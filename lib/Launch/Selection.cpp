//===- Selection.cpp - The kernels that the user has singled out ----------===//

#include "coexec/Launch/Selection.h"
#include "coexec/Object/Metadata.h"
#include "coexec/Support/JsonFile.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"
#include <map>

using namespace llvm;

namespace coexec::launch {
namespace {

constexpr unsigned MaxMebibytes = 64;
constexpr StringRef Strategy = "amdgpu-sched-strategy";

struct Entry {
  std::string Name;
  std::string Gpu;
  std::map<std::string, std::string> Attributes;

  bool isStock() const {
    return all_of(Attributes, [](const auto &Attribute) {
      return Attribute.first == Strategy && Attribute.second == "default";
    });
  }
};

bool fromJSON(const json::Value &Value, Entry &E, json::Path Where) {
  json::ObjectMapper Fields(Value, Where);
  return Fields && Fields.map("name", E.Name) && Fields.map("gpu", E.Gpu) &&
         Fields.map("attributes", E.Attributes);
}

/// The back end checks the file's version and each setting.
Expected<std::vector<Entry>> readEntries(const CommandLine &Settings) {
  StringRef Path;
  for (const StringRef Setting : Settings)
    if (const auto [Name, Value] = Setting.ltrim('-').split('=');
        Name == "coexec-tuned")
      Path = Value;
  std::vector<Entry> Entries;
  if (Path.empty())
    return Entries;
  Expected<json::Value> Document = readJsonFile(Path, MaxMebibytes);
  if (!Document)
    return createFileError(Path, Document.takeError());
  json::Path::Root Root("file");
  if (json::ObjectMapper Fields(*Document, Root);
      !Fields || !Fields.map("kernels", Entries))
    return createFileError(Path, Root.getError());
  return Entries;
}

} // namespace

Error checkTunedFile(const CommandLine &Settings) {
  return readEntries(Settings).takeError();
}

Expected<Winners> winnersIn(StringRef Object, StringRef Gpu,
                            const CommandLine &Settings) {
  std::vector<Entry> Entries;
  std::vector<KernelMetadata> Kernels;
  if (Error E = readEntries(Settings).moveInto(Entries))
    return E;
  if (Entries.empty())
    return Winners::None;
  if (Error E = readKernelMetadata(Object).moveInto(Kernels))
    return E;
  size_t Tried = 0;
  size_t Won = 0;
  for (const KernelMetadata &K : Kernels)
    if (const auto Found = find_if(
            Entries,
            [&](const Entry &E) { return E.Name == K.Symbol && E.Gpu == Gpu; });
        Found != Entries.end()) {
      ++Tried;
      Won += Found->isStock() ? 0 : 1;
    }
  if (Won != 0)
    return Won == Kernels.size() ? Winners::All : Winners::Some;
  return Tried != 0 && Tried == Kernels.size() ? Winners::AllStock
                                               : Winners::None;
}

bool hasMarks(const Module &M) {
  // Clang keeps an annotation's text in a constant of this section.
  const auto IsMark = [](const GlobalVariable &G) {
    StringRef Text;
    if (G.getSection() != "llvm.metadata" || !getConstantStringInfo(&G, Text))
      return false;
    const auto [Name, Value] = Text.split('=');
    return Name.trim() == Strategy && Value.trim() == "coexec";
  };
  return any_of(M.globals(), IsMark) || any_of(M, [](const Function &F) {
           return F.getFnAttribute(Strategy).getValueAsString() == "coexec";
         });
}

} // namespace coexec::launch
