//===- TunedFile.cpp - The winners that coexec-tune exports ---------------===//

#include "coexec/Support/TunedFile.h"
#include "coexec/Support/JsonFile.h"
#include "coexec/Support/KernelName.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"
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
  std::string Source;
};

bool fromJSON(const json::Value &Value, Entry &E, json::Path Where) {
  json::ObjectMapper Fields(Value, Where);
  return Fields && Fields.map("name", E.Name) && Fields.map("gpu", E.Gpu) &&
         Fields.map("attributes", E.Attributes) &&
         Fields.mapOptional("code", E.Code) &&
         Fields.mapOptional("source", E.Source);
}

Expected<TunedFile::Winner> winnerOf(const Entry &E) {
  Expected<TargetId> Target = TargetId::parse(E.Gpu);
  if (!Target)
    return Target.takeError();
  if (const auto Named = E.Attributes.find(Strategy.str());
      Named != E.Attributes.end() && !isKnownStrategy(Named->second))
    return createStringError("'" + Named->second + "' is no strategy");
  return TunedFile::Winner{*Target, E.Attributes, E.Code, E.Source};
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
    if (Expected<TunedFile::Winner> W = winnerOf(E))
      File.Winners.emplace(E.Name, std::move(*W));
    else
      File.Unusable.push_back("the winner for '" + E.Name +
                              "' is ignored, since " + toString(W.takeError()));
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

/// The tuner and the build may have reached the file from different folders.
bool mayBeSameFile(StringRef One, StringRef Other) {
  using namespace sys::path;
  const auto [Own, Others] =
      std::mismatch(rbegin(One), rend(One), rbegin(Other), rend(Other));
  const auto HasEnded = [](const reverse_iterator &At, StringRef Path) {
    return At == rend(Path) || *At == "." || *At == "..";
  };
  return Own != rbegin(One) && (HasEnded(Own, One) || HasEnded(Others, Other));
}

} // namespace

bool isKnownStrategy(StringRef Name) {
  return is_contained(LlvmStrategies, Name) ||
         is_contained({"default", "max-occupancy", "coexec", "upstream-coexec"},
                      Name);
}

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

std::vector<std::string> TunedFile::findStrays(StringRef Source,
                                               ArrayRef<StringRef> Kernels,
                                               StringRef Processor) const {
  StringSet<> Symbols;
  StringMap<StringRef> Unlisted; // By the name that has no parameters.
  bool ListsAny = false;
  for (const StringRef Symbol : Kernels) {
    Symbols.insert(withoutUnitId(Symbol));
    if (entriesFor(Symbol, Processor).Winners.empty())
      Unlisted[instanceNameOf(Symbol)] = Symbol;
    else
      ListsAny = true;
  }
  const bool KnowsGpu = any_of(Winners, [&](const auto &Listed) {
    return Listed.second.Target.Processor == Processor;
  });
  std::set<std::string> Warnings;
  for (const auto &[Name, W] : Winners) {
    const bool IsHere = Symbols.contains(withoutUnitId(Name));
    if (IsHere && !KnowsGpu)
      return {("it has winners for " + W.Target.Processor + ", but none for " +
               Processor)
                  .str()};
    if (IsHere || Unlisted.empty() || W.Target.Processor != Processor)
      continue;
    const std::string Start = "the winner for '" + Name + "'";
    if (const StringRef Alike = Unlisted.lookup(instanceNameOf(Name));
        !Alike.empty())
      Warnings.insert((Start + " fits no kernel, though there is '" + Alike +
                       "'; tune that")
                          .str());
    else if (!ListsAny && mayBeSameFile(W.Source, Source))
      Warnings.insert((Start + ", tuned in '" + W.Source +
                       "', fits no kernel of '" + Source + "'; tune it again")
                          .str());
  }
  return {Warnings.begin(), Warnings.end()};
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
