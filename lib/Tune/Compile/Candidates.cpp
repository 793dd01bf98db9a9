//===- Candidates.cpp - The ways to compile a kernel ----------------------===//

#include "coexec/Tune/Compile/Candidates.h"
#include "coexec/Schedule/List/Orderings.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/TunedFile.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr StringRef Upstream = "upstream-coexec";

void addVariants(uint64_t StockRegisters, StringRef Base,
                 std::vector<std::string> &Names) {
  for (const Ordering &O : allOrderings())
    Names.push_back((Base + ":ordering=" + O.Name).str());
  // A budget a little below stock's may fit another wave. Registers are
  // allocated in granules, and no matrix kernel fits in fewer than 32.
  constexpr unsigned Granule = 8, FewestRegisters = 32;
  for (const unsigned Eighths : {7U, 6U}) {
    const uint64_t Budget = alignDown(StockRegisters * Eighths / 8, Granule);
    const std::string Name = (Base + ":register-budget=" + Twine(Budget)).str();
    if (Budget >= FewestRegisters && !is_contained(Names, Name))
      Names.push_back(Name);
  }
}

} // namespace

Error checkCandidate(StringRef Name) {
  // LLVM would take a misspelt strategy for its default. The plugin checks its
  // own settings.
  StringRef Base = Name;
  Base.consume_back(ExpertSuffix);
  if (Base == Stock || Base == Repaired || Base == Upstream || isCoExec(Name) ||
      is_contained(LlvmStrategies, Base))
    return Error::success();
  return createStringError(
      "the candidate '" + Name + "' is not stock, " + Repaired + ", " +
      join(ArrayRef(LlvmStrategies), ", ") + ", " + Upstream +
      " or coexec[:SETTING=VALUE]..., with or without " + ExpertSuffix);
}

bool isCoExec(StringRef Candidate) {
  Candidate.consume_back(ExpertSuffix);
  return Candidate.split(':').first == PlainCoExec;
}

AttributeMap attributesOf(StringRef Candidate, uint64_t DynamicLds,
                          StringRef ModelFile) {
  const bool IsExpert = Candidate.consume_back(ExpertSuffix);
  const auto [Strategy, Settings] = Candidate.split(':');
  AttributeMap All = {
      {StrategyAttribute.str(),
       Strategy == Stock || Strategy == Repaired ? "default" : Strategy.str()}};
  if (DynamicLds != 0)
    All["coexec-dynamic-lds"] = utostr(DynamicLds);
  if (isCoExec(Candidate) && !ModelFile.empty())
    All["coexec-model"] = ModelFile;
  if (IsExpert)
    All[ExpertAttribute.str()] = "true";
  for (const StringRef Setting : split(Settings, ':'))
    if (const auto [Name, Value] = Setting.split('='); !Name.empty())
      All["coexec-" + Name.str()] =
          Name == "model" ? absolutePath(Value) : Value.str();
  return All;
}

bool ignoresBarriers(const AttributeMap &Attributes) {
  return turnsOn(Attributes, "coexec-overrule-hints");
}

bool mustBeMeasured(const AttributeMap &Attributes) {
  return ignoresBarriers(Attributes) ||
         turnsOn(Attributes, "coexec-lift-waves");
}

std::vector<std::string> proposeCandidates(uint64_t StockRegisters,
                                           unsigned LlvmMajor, bool Thorough) {
  std::vector<std::string> Names = {PlainCoExec.str()};
  Names.insert(Names.end(), std::begin(LlvmStrategies),
               std::end(LlvmStrategies));
  if (LlvmMajor >= 23)
    Names.emplace_back(Upstream);
  if (StockRegisters == 0)
    return Names;
  Names.emplace_back("coexec:effort=fast");
  Names.emplace_back("coexec:overrule-hints=true");
  Names.emplace_back("coexec:lift-waves=true");
  addVariants(StockRegisters, PlainCoExec, Names);
  if (Thorough) {
    Names.emplace_back("coexec:keep-loops=true");
    Names.emplace_back("coexec:effort=max");
    addVariants(StockRegisters, "coexec:effort=max", Names);
  }
  return Names;
}

void addExpertCandidates(std::vector<std::string> &Names) {
  std::vector<std::string> Bases = {Stock.str()};
  // Like any candidate, stock+expert is repaired.
  copy_if(Names, std::back_inserter(Bases),
          [](StringRef Name) { return Name != Repaired; });
  for (const StringRef Base : Bases)
    if (const std::string Name = (Base + ExpertSuffix).str();
        !Base.ends_with(ExpertSuffix) && !is_contained(Names, Name))
      Names.push_back(Name);
}

} // namespace coexec::tune
