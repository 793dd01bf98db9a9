//===- Settings.cpp - What the user asked for, for one function -----------===//

#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "coexec/Schedule/List/Orderings.h"
#include "coexec/Support/LaunchBound.h"
#include "coexec/Support/TunedFile.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include <deque>

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef PostStrategyName = "amdgpu-post-sched-strategy";
constexpr StringRef RepairName = "coexec-repair";
constexpr StringRef TunedFileName = "coexec-tuned";

/// Stores a setting's text. If it cannot, it returns what the text must be.
using Parser = std::string (*)(StringRef Text, Settings &Into);

template <auto Settings::*Member, unsigned Limit, unsigned Least = 0>
std::string number(StringRef Text, Settings &Into) {
  unsigned Value = 0;
  if (Text.getAsInteger(10, Value) || Value > Limit)
    return "a whole number up to " + std::to_string(Limit);
  if (Value < Least)
    return "at least " + std::to_string(Least);
  Into.*Member = Value;
  return "";
}

std::optional<bool> parseSwitch(StringRef Text) {
  if (Text.empty() || Text == "1" || Text == "true")
    return true;
  return Text == "0" || Text == "false" ? std::optional(false) : std::nullopt;
}

template <bool Settings::*Member>
std::string boolean(StringRef Text, Settings &Into) {
  Into.*Member = parseSwitch(Text).value_or(false);
  return parseSwitch(Text) ? "" : "true or false";
}

std::string overruleHints(StringRef Text, Settings &Into) {
  Into.OverruleHints = parseSwitch(Text);
  return Into.OverruleHints || Text == "auto" ? "" : "true, false or auto";
}

template <std::string Settings::*Member>
std::string path(StringRef Text, Settings &Into) {
  Into.*Member = Text;
  return "";
}

std::string effort(StringRef Text, Settings &Into) {
  if (Text == "fast")
    Into.Level = Effort::Fast;
  else if (Text == "max")
    Into.Level = Effort::Max;
  else if (Text != "default")
    return "one of default, fast, max";
  return "";
}

std::string trips(StringRef Text, Settings &Into) {
  Into.Trips = TripRange::parse(Text);
  return Into.Trips ? "" : TripRange::Syntax.str();
}

std::string ordering(StringRef Text, Settings &Into) {
  SmallVector<StringRef> Names{"auto"};
  for (const Ordering &O : allOrderings())
    Names.push_back(O.Name);
  Into.Ordering = Text == Names.front() ? "" : Text;
  return is_contained(Names, Text) ? "" : "one of " + join(Names, ", ");
}

std::string alsoTry(StringRef Text, Settings &Into) {
  const StringRef *Found = find(LlvmStrategies, Text);
  if (Found == std::end(LlvmStrategies))
    return "one of " + join(ArrayRef(LlvmStrategies), ", ");
  Into.AlsoTry = *Found;
  return "";
}

std::string listOf(const SetVector<StringRef> &Names, StringRef Text,
                   std::vector<StringRef> &Into) {
  for (const StringRef Name : split(Text, ',')) {
    if (!Names.contains(Name.trim()))
      return "a list of " + join(Names, ", ");
    Into.push_back(*find(Names, Name.trim()));
  }
  return "";
}

std::string skipRepairs(StringRef Text, Settings &Into) {
  SetVector<StringRef> Names;
  for (const Repair &R : allRepairs())
    Names.insert(R.Name);
  return listOf(Names, Text, Into.SkippedRepairs);
}

std::string skipTransforms(StringRef Text, Settings &Into) {
  SetVector<StringRef> Names;
  for (const Transform *T : allTransforms())
    Names.insert(T->Is.Name);
  return listOf(Names, Text, Into.SkippedTransforms);
}

template <const Transform &(*...Transforms)()>
std::string skipIfSet(StringRef Text, Settings &Into) {
  if (parseSwitch(Text) == true)
    append_values(Into.SkippedTransforms, Transforms().Is.Name...);
  return parseSwitch(Text) ? "" : "true or false";
}

std::string heuristics(StringRef Text, Settings &Into) {
  return Into.Constants.set(Text);
}

struct Setting {
  StringRef Name;
  StringRef Value; ///< What --help calls its value; empty for a switch.
  StringRef Help;
  Parser Parse; ///< Null if it is read before any function is compiled.
};

// clang-format off
constexpr Setting Table[] = {
  {"coexec-effort", "fast|default|max", "How long to search for each order",
   effort},
  {"coexec-ordering", "name", "Search from this ordering only", ordering},
  {"coexec-also-try", "strategy",
   "Let this strategy of LLVM's compete too, under the same checks", alsoTry},
  {"coexec-dynamic-lds", "bytes", "LDS that the launch adds to each workgroup",
   number<&Settings::DynamicLds, 1 << 20>},
  {"coexec-block-size", "count", "Work-items in each workgroup of the launch",
   number<&Settings::BlockSize, 1024, 1>},
  {"coexec-trips", "count or range",
   "How often a matrix loop runs, if its code does not say", trips},
  {"coexec-waves", "count", "The most waves that will share a SIMD",
   number<&Settings::Waves, 16, 1>},
  {"coexec-lift-waves", "", "Drop the author's maximum of waves on a SIMD",
   boolean<&Settings::LiftsWaves>},
  {"coexec-register-budget", "count", "The most vector registers to keep live",
   number<&Settings::RegisterBudget, 1024>},
  {"coexec-max-scratch", "bytes", "Retry until there is no more scratch than this",
   number<&Settings::MaxScratch, 1 << 20>},
  {"coexec-min-waves", "count", "Retry until so many waves fit a SIMD",
   number<&Settings::MinWaves, 16>},
  {"coexec-overrule-hints", "",
   "Ignore all hints (true), none (false), or those that cost 10% (auto)",
   overruleHints},
  {"coexec-keep-fences", "",
   "Let no global load cross a barrier, even where that is safe",
   skipIfSet<barrierNarrowing>},
  {"coexec-lds-only-barriers", "",
   "Promise that workgroup barriers need to order only LDS",
   boolean<&Settings::LdsOnlyBarriers>},
  {"coexec-keep-loops", "", "Rotate and unroll no loop, and so copy no code",
   skipIfSet<loopRotation, softwarePipelining, innerLoopUnrolling,
             addressArithmetic>},
  {"coexec-skip-transforms", "names", "Do without these transformations",
   skipTransforms},
  {"coexec-heuristics", "name=value,...",
   "Override constants of the planner and the search, to price them",
   heuristics},
  {RepairName, "",
   "Repair LLVM's faults and verify, even where nothing is scheduled",
   boolean<&Settings::Repair>},
  {"coexec-fatal-checks", "",
   "Fail the compile if the checker or the verifier objects",
   boolean<&Settings::FatalChecks>},
  {"coexec-skip-repairs", "names",
   "Leave these faults of LLVM's in the code, to test what finds them",
   skipRepairs},
  {"coexec-trace", "", "Print the ready queues and each pick",
   boolean<&Settings::Trace>},
  {"coexec-dump-regions", "directory", "Save each region for coexec-replay",
   path<&Settings::DumpDirectory>},
  {"coexec-model", "file", "Override constants of the timing model",
   path<&Settings::ModelFile>},
  {TunedFileName, "file", "Apply the winners that coexec-tune exported",
   nullptr},
};
// clang-format on

using Flag = cl::opt<std::string>;

/// LLVM writes these while it parses the command line; we only read them.
struct Flags {
  Flags() {
    for (const Setting &S : Table)
      All.emplace_back(S.Name, cl::cat(Category), cl::value_desc(S.Value),
                       cl::desc(S.Help),
                       S.Value.empty() ? cl::ValueOptional : cl::ValueRequired);
  }

  cl::OptionCategory Category{"CoExec options"};
  std::deque<Flag> All;
};

/// Made on first use, so that loading alone calls nothing of LLVM's.
const std::deque<Flag> &flags() {
  static Flags Registered;
  return Registered.All;
}

std::optional<StringRef> textOf(const Function &F, StringRef Name) {
  if (const Attribute A = F.getFnAttribute(Name); A.isValid())
    return A.getValueAsString().trim();
  for (const Flag &Given : flags())
    if (Given.ArgStr == Name && Given.getNumOccurrences() != 0)
      return StringRef(Given.getValue()).trim();
  return std::nullopt;
}

} // namespace

StatedLaunch statedLaunchOf(const Settings &Asked) {
  return {.DynamicLds = Asked.DynamicLds,
          .BlockSize = Asked.BlockSize != 0 ? std::optional(Asked.BlockSize)
                                            : std::nullopt,
          .Trips = Asked.Trips,
          .MaxWaves = Asked.Waves};
}

void registerFlags() { flags(); }

bool isSetting(StringRef Name) {
  return Name == StrategyName || Name == PostStrategyName ||
         any_of(Table, [&](const Setting &S) { return S.Name == Name; });
}

SmallVector<std::pair<StringRef, StringRef>> givenFlags() {
  SmallVector<std::pair<StringRef, StringRef>> Given;
  if (!strategyFlag().empty())
    Given.emplace_back(StrategyName, strategyFlag());
  for (const Flag &F : flags())
    if (F.getNumOccurrences() != 0)
      Given.emplace_back(F.ArgStr, F.getValue());
  return Given;
}

bool asksForRepair(const Function &F) {
  // A bad value counts, so that readSettings() gets to report it.
  const std::optional<StringRef> Text = textOf(F, RepairName);
  return Text && parseSwitch(*Text).value_or(true);
}

bool forbidsPostRAScheduling(const Function &F) {
  return F.getFnAttribute(PostStrategyName).getValueAsString() == "nop";
}

bool asksForExpertMode(const Function &F) {
  // The AMDGPU target does not export its flag, which overrides the attribute.
  const auto *Given = static_cast<const cl::opt<bool> *>(
      cl::getRegisteredOptions().lookup(ExpertModeName));
  return Given && Given->getNumOccurrences() != 0
             ? Given->getValue()
             : F.getFnAttribute(ExpertModeName).getValueAsBool();
}

std::string takeTunedFile(Function &F) {
  const std::string Path = textOf(F, TunedFileName).value_or("").str();
  if (!Path.empty())
    F.addFnAttr(TunedFileName, "");
  return Path;
}

Expected<Settings> readSettings(const Function &F) {
  Settings Result;
  SmallVector<std::string, 0> Complaints;
  for (const Setting &S : Table) {
    const std::optional<StringRef> Text = textOf(F, S.Name);
    if (!Text || !S.Parse)
      continue;
    if (const std::string Wanted = S.Parse(*Text, Result); !Wanted.empty())
      Complaints.push_back(
          (S.Name + " is '" + *Text + "', but must be " + Wanted).str());
  }
  if (!Complaints.empty())
    return createStringError(join(Complaints, "; "));
  // A flag speaks of every kernel in the file, so this is no error.
  // warnOfIdleRequests tells of it.
  if (!LaunchBound::of(F).allows(Result.BlockSize))
    Result.BlockSize = 0;
  return Result;
}

} // namespace coexec
