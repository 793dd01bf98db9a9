//===- TunedFile.cpp - The winners that coexec-tune exports ---------------===//

#include "coexec/Support/TunedFile.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/KernelName.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;

namespace coexec {
namespace {

constexpr unsigned MaxMebibytes = 64;
constexpr StringRef Strategy = "amdgpu-sched-strategy";

struct Entry {
  std::string Name;
  std::string Gpu;
  TextMap Attributes;
  std::vector<std::string> Code;
};

bool fromJSON(const json::Value &Value, Entry &E, json::Path Where) {
  json::ObjectMapper Fields(Value, Where);
  return Fields && Fields.map("name", E.Name) && Fields.map("gpu", E.Gpu) &&
         Fields.map("attributes", E.Attributes) &&
         Fields.mapOptional("code", E.Code);
}

Expected<TunedFile> decode(Expected<json::Value> Document) {
  if (!Document)
    return Document.takeError();
  const json::Object *Top = Document->getAsObject();
  if (!Top || Top->getString("format") != TunedFormat.Name)
    return createStringError("it is not what `coexec-tune export` writes");
  if (Error E = TunedFormat.unstamp(*Document))
    return E;
  json::Path::Root Root("file");
  std::vector<Entry> Entries;
  if (!json::ObjectMapper(*Document, Root).map("kernels", Entries))
    return Root.getError();
  TunedFile File;
  std::set<std::tuple<StringRef, StringRef, StringRef>> Seen;
  for (const Entry &E : Entries) {
    const StringRef Code = E.Code.empty() ? StringRef() : E.Code.front();
    if (!Seen.emplace(E.Name, E.Gpu, Code).second)
      return createStringError("it lists '" + E.Name + "' twice for " + E.Gpu);
    if (Expected<TargetId> Target = TargetId::parse(E.Gpu))
      File.Winners.emplace(E.Name,
                           TunedFile::Winner{*Target, E.Attributes, E.Code});
    else
      File.Unusable.push_back("the winner for '" + E.Name +
                              "' is ignored, since " +
                              toString(Target.takeError()));
  }
  return File;
}

bool turnsRepairsOff(const TextMap &Attributes, StringRef Name) {
  return Name == "coexec-skip-repairs" ||
         (Name == "coexec-repair" && !turnsOn(Attributes, Name));
}

/// Whether the guard and the verifier catch all the harm that it can do to a
/// kernel that it was not meant for.
bool isHarmless(const TextMap &Attributes, StringRef Name) {
  if (Name == "coexec-overrule-hints" ||
      Name == "amdgpu-expert-scheduling-mode")
    return !turnsOn(Attributes, Name);
  return Name == Strategy ||
         is_contained(
             {"coexec-also-try", "coexec-dump-regions", "coexec-effort",
              "coexec-fatal-checks", "coexec-keep-fences", "coexec-keep-loops",
              "coexec-model", "coexec-ordering", "coexec-register-budget",
              "coexec-repair", "coexec-skip-transforms", "coexec-trace"},
             Name);
}

/// Nothing checks the speed of LLVM's strategies unless the guard tries them.
void leaveStrategyToGuard(TextMap &Attributes) {
  const auto Named = Attributes.find(Strategy.str());
  if (Named == Attributes.end() || Named->second == "default" ||
      Named->second == "coexec")
    return;
  const std::string Won = std::exchange(Named->second, "coexec");
  if (Won != "upstream-coexec")
    Attributes["coexec-also-try"] = Won;
}

TunedFile::Match accept(const TunedFile::Winner &W) {
  TunedFile::Match Result{.IsBound = !W.Code.empty()};
  TextMap &Kept = Result.Attributes.emplace();
  SmallVector<StringRef> Dropped;
  for (const auto &[Name, Value] : W.Attributes) {
    if (!turnsRepairsOff(W.Attributes, Name) &&
        (Result.IsBound || isHarmless(W.Attributes, Name)))
      Kept[Name] = Value;
    else
      Dropped.push_back(Name);
  }
  if (!Result.IsBound)
    leaveStrategyToGuard(Kept);
  if (!Dropped.empty())
    Result.Warning =
        "its winner applies without " + join(Dropped, " and ") +
        (Result.IsBound ? ", since no tuned file turns a repair off"
                        : ", since the entry does not say which code was "
                          "tuned; tune it again");
  return Result;
}

} // namespace

bool turnsOn(const TextMap &Attributes, StringRef Name) {
  const auto Found = Attributes.find(Name.str());
  return Found != Attributes.end() &&
         !is_contained({"false", "0", "auto"}, StringRef(Found->second).trim());
}

Expected<TunedFile> TunedFile::read(StringRef Path) {
  Expected<TunedFile> File = decode(readJsonFile(Path, MaxMebibytes));
  if (!File)
    return createFileError(Path, File.takeError());
  for (std::string &Reason : File->Unusable)
    Reason.insert(0, ("'" + Path + "': ").str());
  return File;
}

Expected<TunedFile> TunedFile::parse(StringRef Text) {
  return decode(parseJson(Text));
}

std::string TunedFile::serialize() const {
  json::Array Entries;
  for (const auto &[Symbol, W] : Winners)
    Entries.push_back(json::Object{{"name", printableLines(Symbol)},
                                   {"gpu", W.Target.str()},
                                   {"attributes", objectOf(W.Attributes)},
                                   {"code", W.Code}});
  return toJsonText(FileFormat{TunedFormat.Name, 1}.stamp(
      json::Object{{"kernels", std::move(Entries)}}));
}

TunedFile TunedFile::entriesFor(StringRef Symbol, StringRef Processor) const {
  TunedFile Part;
  for (const StringRef Name : std::set{Symbol, withoutUnitId(Symbol)})
    for (const auto &Named : make_range(Winners.equal_range(Name.str())))
      if (Named.second.Target.Processor == Processor)
        Part.Winners.insert(Named);
  return Part;
}

TunedFile::Match TunedFile::match(StringRef Symbol, StringRef Digest,
                                  const TargetId &Target) const {
  const TunedFile Named = entriesFor(Symbol, Target.Processor);
  if (Named.Winners.empty())
    return {};
  const auto Fits = [&](const Winner &W) {
    return W.Code.empty() || is_contained(W.Code, Digest);
  };
  const auto Nearness = [&](const auto &Listed) {
    const auto &[Name, W] = Listed;
    return std::tuple(
        Fits(W), W.Target.agreesWith(Target), !W.Code.empty(),
        W.Target.Xnack == Target.Xnack, W.Target.Sramecc == Target.Sramecc,
        !W.Code.empty() && W.Code.front() == Digest, Name == Symbol);
  };
  const Winner &Nearest =
      std::ranges::max_element(Named.Winners, {}, Nearness)->second;
  if (!Nearest.Target.agreesWith(Target))
    return {.Warning = "it was tuned for " + Nearest.Target.str() +
                       " but is compiled for " + Target.str() +
                       ", so its winner is ignored"};
  if (!Fits(Nearest))
    return {.Warning = "its code is not what was tuned, so its winner is "
                       "ignored; tune it again"};
  return accept(Nearest);
}

} // namespace coexec
