//===- Options.cpp - The launcher's own options ---------------------------===//

#include "Options.h"
#include "Exec/Summary.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Interception.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace coexec {
namespace {

bool isBackEndOption(StringRef Option) {
  const StringRef Name = Option.ltrim('-');
  return Option.starts_with('-') &&
         (Name.starts_with("coexec-") || Name.starts_with("amdgpu-") ||
          Name.starts_with("pass-remarks"));
}

Seconds readTimeLimit(StringRef Text) {
  unsigned Limit = 0;
  if (Text.getAsInteger(10, Limit) || Limit == 0)
    exitWithError("--time-limit takes a whole number of seconds, and not '" +
                  Text + "'");
  return Seconds(Limit);
}

/// False if it is no option.
bool apply(StringRef Option, launch::Options &Asked) {
  if (Option == "--allow-forks")
    Asked.AllowForks = true;
  else if (Option == "--force")
    Asked.Force = true;
  else if (Option == "--opt-in")
    Asked.OptIn = true;
  else if (Option == "--verbose")
    Asked.Verbose = true;
  else if (Option.consume_front("--time-limit="))
    Asked.TimeLimit = readTimeLimit(Option);
  else if (isBackEndOption(Option))
    Asked.Settings.emplace_back(Option);
  else
    return Option == InLinkTooFlag;
  return true;
}

/// As a shell does, without its expansions. LLVM's own splitter takes a
/// backslash within quotes otherwise, and lets a quote stay open.
Expected<CommandLine> splitWords(StringRef Text) {
  CommandLine Words;
  for (Text = Text.ltrim(); !Text.empty(); Text = Text.ltrim()) {
    std::string &Word = Words.emplace_back();
    char Quote = 0;
    for (; !Text.empty() && (Quote || !isSpace(Text[0]));
         Text = Text.drop_front()) {
      const char C = Text[0];
      if (C == '\\' && Text.size() > 1 &&
          (!Quote || (Quote == '"' && StringRef("\"\\$`").contains(Text[1])))) {
        Text = Text.drop_front();
        Word += Text[0];
      } else if (Quote ? C == Quote : C == '\'' || C == '"') {
        Quote = Quote ? 0 : C;
      } else {
        Word += C;
      }
    }
    if (Quote)
      return createStringError("a quote is not closed");
  }
  return Words;
}

std::string quoted(StringRef Word) {
  return "'" + join(split(Word, '\''), R"('\'')") + "'";
}

bool takesPath(StringRef Name) {
  return is_contained({"coexec-dump-regions", "coexec-model", "coexec-tuned",
                       "pass-remarks-output"},
                      Name.ltrim('-'));
}

} // namespace

CommandLine withEnvironmentOptions(ArrayRef<std::string> Given) {
  const auto Refuse = [](const Twine &Fault) {
    exitWithError(Twine(OptionsVariable) + ": " + Fault);
  };
  Expected<CommandLine> Flags =
      splitWords(sys::Process::GetEnv(OptionsVariable).value_or(""));
  if (!Flags)
    Refuse(toString(Flags.takeError()));
  launch::Options Unused;
  for (const StringRef Option : *Flags)
    if (!apply(Option, Unused))
      Refuse("there is no option '" + Option + "'; see coexec-cc --help");
  append_range(*Flags, Given);
  return std::move(*Flags);
}

void exportOptions(CommandLine Flags) {
  for (std::string &Flag : Flags) {
    if (const auto [Name, Path] = StringRef(Flag).split('=');
        takesPath(Name) && !Path.empty())
      Flag = (Name + "=" + absolutePath(Path)).str();
    Flag = quoted(Flag);
  }
  setenv(OptionsVariable, join(Flags, " ").c_str(), /*replace=*/1);
}

launch::Options readOptions(const CommandLine &Flags) {
  launch::Options Asked;
  StringRef TunedPath;
  for (const StringRef Option : Flags) {
    if (!apply(Option, Asked))
      exitWithError("there is no option '" + Option + "'; see --help");
    if (Option.ltrim('-').starts_with("coexec-tuned="))
      TunedPath = Option.split('=').second;
  }
  if (!TunedPath.empty())
    Asked.Tuned = orExit(TunedFile::read(TunedPath));
  if (isSummarised())
    Asked.Listener = addToSummary;
  return Asked;
}

Request readRequest(const CommandLine &Flags, const CommandLine &Command) {
  launch::Options Asked = readOptions(Flags);
  if (Command.empty())
    exitWithError("name a compiler; see --help");
  if (findProgram(Command.front()).empty())
    exitWithError("there is no program '" + Command.front() + "'");
  return {std::move(Asked), Flags, Command};
}

} // namespace coexec
