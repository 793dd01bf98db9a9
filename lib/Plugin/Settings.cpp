//===- Settings.cpp - What the user asked for, for one function -----------===//

#include "coexec/Plugin/Settings.h"
#include "coexec/Schedule/Orderings.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace coexec {
namespace {

using Flag = cl::opt<std::string>;

// LLVM writes these while it parses the command line; we only read them.
cl::OptionCategory Category("CoExec options");
Flag EffortFlag("coexec-effort", cl::cat(Category),
                cl::value_desc("fast|default|max"),
                cl::desc("How long to search for each order"));
Flag OrderingFlag("coexec-ordering", cl::cat(Category), cl::value_desc("name"),
                  cl::desc("Search from this ordering only"));
Flag DynamicLdsFlag("coexec-dynamic-lds", cl::cat(Category),
                    cl::value_desc("bytes"),
                    cl::desc("LDS that the launch adds to each workgroup"));
Flag WavesFlag("coexec-waves", cl::cat(Category), cl::value_desc("count"),
               cl::desc("The most waves that will share a SIMD"));
Flag BudgetFlag("coexec-register-budget", cl::cat(Category),
                cl::value_desc("count"),
                cl::desc("The most vector registers to keep live"));
Flag OverruleFlag("coexec-overrule-hints", cl::cat(Category), cl::ValueOptional,
                  cl::desc("Ignore sched_barrier, sched_group_barrier and "
                           "iglp_opt"));
Flag KeepFencesFlag(
    "coexec-keep-fences", cl::cat(Category), cl::ValueOptional,
    cl::desc("Let no global load cross a barrier, even where that is safe"));
Flag FatalFlag("coexec-fatal-checks", cl::cat(Category), cl::ValueOptional,
               cl::desc("Fail the compile if the checker rejects an order"));
Flag TraceFlag("coexec-trace", cl::cat(Category), cl::ValueOptional,
               cl::desc("Print the ready queues and each pick"));
Flag DumpFlag("coexec-dump-regions", cl::cat(Category),
              cl::value_desc("directory"),
              cl::desc("Save each region for coexec-replay"));
Flag ModelFlag("coexec-model", cl::cat(Category), cl::value_desc("file"),
               cl::desc("Override constants of the timing model"));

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

bool isSelected(const Function &F) {
  constexpr StringRef Strategy = "amdgpu-sched-strategy";
  if (const Attribute A = F.getFnAttribute(Strategy); A.isValid())
    return A.getValueAsString() == "coexec";
  // The flag belongs to the AMDGPU target, which does not export it.
  const auto *Owned =
      static_cast<const Flag *>(cl::getRegisteredOptions().lookup(Strategy));
  if (Owned && !Owned->getValue().empty())
    return Owned->getValue() == "coexec";
  const auto *Workload = dyn_cast_or_null<MDString>(
      F.getParent()->getModuleFlag("amdgpu-workload-type"));
  return Workload && Workload->getString() == "ml";
}

bool forbidsPostRAScheduling(const Function &F) {
  return F.getFnAttribute("amdgpu-post-sched-strategy").getValueAsString() ==
         "nop";
}

Expected<Settings> readSettings(const Function &F) {
  constexpr Effort Efforts[] = {Effort::Default, Effort::Fast, Effort::Max};
  SmallVector<StringRef> Orderings{"auto"};
  for (const Ordering &O : allOrderings())
    Orderings.push_back(O.Name);

  Reader Read(F);
  Settings S;
  S.Level = Efforts[Read.choice(EffortFlag, {"default", "fast", "max"})];
  if (const size_t Index = Read.choice(OrderingFlag, Orderings); Index != 0)
    S.Ordering = Orderings[Index];
  S.DynamicLds = Read.number(DynamicLdsFlag, 1 << 20);
  S.Waves = Read.number(WavesFlag, 16);
  S.RegisterBudget = Read.number(BudgetFlag, 1024);
  S.OverruleHints = Read.boolean(OverruleFlag);
  S.KeepFences = Read.boolean(KeepFencesFlag);
  S.FatalChecks = Read.boolean(FatalFlag);
  S.Trace = Read.boolean(TraceFlag);
  S.DumpDirectory = Read.text(DumpFlag).value_or("");
  S.ModelFile = Read.text(ModelFlag).value_or("");
  if (!Read.complaints().empty())
    return createStringError(join(Read.complaints(), "; "));
  return S;
}

} // namespace coexec
