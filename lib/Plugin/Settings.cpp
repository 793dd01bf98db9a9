//===- Settings.cpp - What the user asked for, for one function -----------===//

#include "coexec/Plugin/Settings.h"
#include "coexec/Plugin/Selection.h"
#include "coexec/Schedule/List/Orderings.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include <deque>

using namespace llvm;

namespace coexec {
namespace {

using Flag = cl::opt<std::string>;

/// LLVM writes these while it parses the command line; we only read them.
struct Flags {
  cl::OptionCategory Category{"CoExec options"};
  std::deque<Flag> All;

  const Flag &Effort = add("coexec-effort", "fast|default|max",
                           "How long to search for each order");
  const Flag &Ordering =
      add("coexec-ordering", "name", "Search from this ordering only");
  const Flag &DynamicLds = add("coexec-dynamic-lds", "bytes",
                               "LDS that the launch adds to each workgroup");
  const Flag &Waves =
      add("coexec-waves", "count", "The most waves that will share a SIMD");
  const Flag &Budget = add("coexec-register-budget", "count",
                           "The most vector registers to keep live");
  const Flag &Overrule =
      add("coexec-overrule-hints", "",
          "Ignore sched_barrier, sched_group_barrier and iglp_opt");
  const Flag &KeepFences =
      add("coexec-keep-fences", "",
          "Let no global load cross a barrier, even where that is safe");
  const Flag &LdsOnly =
      add("coexec-lds-only-barriers", "",
          "Promise that workgroup barriers need to order only LDS");
  const Flag &KeepLoops =
      add("coexec-keep-loops", "", "Rotate no loop, and so copy no code");
  const Flag &Fatal = add("coexec-fatal-checks", "",
                          "Fail the compile if the checker rejects an order");
  const Flag &Trace =
      add("coexec-trace", "", "Print the ready queues and each pick");
  const Flag &Dump = add("coexec-dump-regions", "directory",
                         "Save each region for coexec-replay");
  const Flag &Model =
      add("coexec-model", "file", "Override constants of the timing model");
  const Flag &Tuned = add("coexec-tuned", "file",
                          "Apply the winners that coexec-tune exported");

private:
  /// A switch has no \p Value.
  const Flag &add(StringRef Name, StringRef Value, StringRef Help) {
    return All.emplace_back(
        Name, cl::cat(Category), cl::value_desc(Value), cl::desc(Help),
        Value.empty() ? cl::ValueOptional : cl::ValueRequired);
  }
};

/// Made on first use, so that loading alone calls nothing of LLVM's.
const Flags &flags() {
  static Flags Registered;
  return Registered;
}

/// Reads settings and keeps the complaints for the end.
class Reader {
public:
  explicit Reader(const Function &F) : F(F) {}

  std::optional<StringRef> text(const Flag &Setting) const {
    if (const Attribute A = F.getFnAttribute(Setting.ArgStr); A.isValid())
      return A.getValueAsString().trim();
    if (Setting.getNumOccurrences() != 0)
      return StringRef(Setting.getValue()).trim();
    return std::nullopt;
  }

  unsigned number(const Flag &Setting, unsigned Limit) {
    unsigned Value = 0;
    if (const auto Text = text(Setting);
        Text && (Text->getAsInteger(10, Value) || Value > Limit))
      reject(Setting, *Text, "a whole number up to " + Twine(Limit));
    return Value;
  }

  bool boolean(const Flag &Setting) {
    const StringRef Text = text(Setting).value_or("false");
    const bool Yes = Text.empty() || Text == "1" || Text == "true";
    if (!Yes && Text != "0" && Text != "false")
      reject(Setting, Text, "true or false");
    return Yes;
  }

  /// The first of \p Names is the default.
  size_t choice(const Flag &Setting, ArrayRef<StringRef> Names) {
    const StringRef Text = text(Setting).value_or(Names.front());
    if (const auto *Found = find(Names, Text); Found != Names.end())
      return Found - Names.begin();
    reject(Setting, Text, "one of " + join(Names, ", "));
    return 0;
  }

  ArrayRef<std::string> complaints() const { return Complaints; }

private:
  void reject(const Flag &Setting, StringRef Text, const Twine &Wanted) {
    Complaints.push_back(
        (Setting.ArgStr + " is '" + Text + "', but must be " + Wanted).str());
  }

  const Function &F;
  SmallVector<std::string, 0> Complaints;
};

} // namespace

void registerFlags() { flags(); }

bool isSetting(StringRef Name) {
  return Name == StrategyName || Name == PostStrategyName ||
         any_of(flags().All, [&](const Flag &F) { return F.ArgStr == Name; });
}

SmallVector<std::pair<StringRef, StringRef>> givenFlags() {
  SmallVector<std::pair<StringRef, StringRef>> Given;
  if (!strategyFlag().empty())
    Given.emplace_back(StrategyName, strategyFlag());
  for (const Flag &Setting : flags().All)
    if (Setting.getNumOccurrences() != 0)
      Given.emplace_back(Setting.ArgStr, Setting.getValue());
  return Given;
}

std::string takeTunedFile(Function &F) {
  const std::string Path = Reader(F).text(flags().Tuned).value_or("").str();
  if (!Path.empty())
    F.addFnAttr(flags().Tuned.ArgStr, "");
  return Path;
}

Expected<Settings> readSettings(const Function &F) {
  constexpr Effort Efforts[] = {Effort::Default, Effort::Fast, Effort::Max};
  SmallVector<StringRef> Orderings{"auto"};
  for (const Ordering &O : allOrderings())
    Orderings.push_back(O.Name);

  const Flags &Known = flags();
  Reader Read(F);
  Settings S;
  S.Level = Efforts[Read.choice(Known.Effort, {"default", "fast", "max"})];
  if (const size_t Index = Read.choice(Known.Ordering, Orderings); Index != 0)
    S.Ordering = Orderings[Index];
  S.DynamicLds = Read.number(Known.DynamicLds, 1 << 20);
  S.Waves = Read.number(Known.Waves, 16);
  S.RegisterBudget = Read.number(Known.Budget, 1024);
  S.OverruleHints = Read.boolean(Known.Overrule);
  S.KeepFences = Read.boolean(Known.KeepFences);
  S.LdsOnlyBarriers = Read.boolean(Known.LdsOnly);
  S.KeepLoops = Read.boolean(Known.KeepLoops);
  S.FatalChecks = Read.boolean(Known.Fatal);
  S.Trace = Read.boolean(Known.Trace);
  S.DumpDirectory = Read.text(Known.Dump).value_or("");
  S.ModelFile = Read.text(Known.Model).value_or("");
  if (!Read.complaints().empty())
    return createStringError(join(Read.complaints(), "; "));
  return S;
}

} // namespace coexec
