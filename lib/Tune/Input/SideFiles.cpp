//===- SideFiles.cpp - Flags that write more than the output --------------===//

#include "coexec/Tune/Input/SideFiles.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace coexec::tune {
namespace {

// The names have no leading dashes, since most tools take one or two.
// clang-format off

/// Each has a value, after '=' or in the next word.
constexpr StringRef Valued[] = {
    // Clang's driver and front end.
    "MF", "MJ", "MQ", "MT", "dependency-dot", "dependency-file",
    "diagnostic-log-file", "dumpdir", "gen-cdb-fragment-path",
    "header-include-file", "module-dependency-dir", "opt-record-file", "output",
    "serialize-diagnostic-file", "serialize-diagnostics", "split-dwarf-file",
    "split-dwarf-output", "stack-usage-file", "stats-file",
    // LLVM and the plugin.
    "coexec-dump-regions", "dot-cfg-dir", "info-output-file",
    "ir-dump-directory", "pass-remarks-output", "print-on-crash-path",
    // lld.
    "Map", "opt-remarks-filename", "print-archive-stats", "reproduce",
    "thinlto-cache-dir", "why-extract"};

/// Each stands alone, or has a value after '='.
constexpr StringRef Switches[] = {
    "MD", "MMD", "MP", "coverage", "coverage-notes-file", "fcodegen-data-generate",
    "fcrash-diagnostics-dir", "fmodule-output", "fmodules-cache-path",
    "foptimization-record-file", "foptimization-record-passes",
    "fproc-stat-report", "fsave-optimization-record", "fstack-usage",
    "ftest-coverage", "fthin-link-bitcode", "ftime-trace", "gen-reproducer",
    "gsplit-dwarf", "print-gc-sections", "save-stats", "save-temps",
    "time-trace", "write-dependencies", "write-user-dependencies"};

// clang-format on

/// Whether the next word is a flag for another tool, or for one target.
bool passesOn(StringRef Word) {
  return Word == "-mllvm" || Word.starts_with("-Xarch_") ||
         Word.starts_with("-Xoffload-") ||
         is_contained({"-Xassembler", "-Xclang", "-Xlinker", "-Xpreprocessor"},
                      Word);
}

/// Takes the flags in their order, each without the words that pass it on.
class Filter {
public:
  /// Returns whether to keep it.
  bool keeps(StringRef Flag, bool IsForPreprocessor) {
    if (std::exchange(AwaitsValue, false))
      return false;
    for (const StringRef Prefix : {"-Xclang=", "-mllvm="})
      Flag.consume_front(Prefix);
    if (!Flag.starts_with('-'))
      return true;
    Flag = Flag.ltrim('-');
    if (Flag.consume_front("plugin-opt="))
      Flag = Flag.ltrim('-');
    const StringRef Name = Flag.split('=').first;
    if (is_contained(Valued, Name) ||
        (IsForPreprocessor && (Name == "MD" || Name == "MMD"))) {
      AwaitsValue = Name == Flag;
      return false;
    }
    // The value of -MF and its kin may be joined to it.
    return !is_contained(Switches, Name) &&
           !is_contained({"MF", "MJ", "MQ", "MT"}, Name.take_front(2));
  }

private:
  bool AwaitsValue = false;
};

} // namespace

CommandLine withoutSideFiles(ArrayRef<std::string> Command) {
  CommandLine Kept;
  Filter Flags;
  while (!Command.empty()) {
    const size_t Last =
        std::min(Command.take_while(passesOn).size(), Command.size() - 1);
    const StringRef Word = Command[Last];
    SmallVector<StringRef> Pieces = {Word};
    const bool IsList = Word.starts_with("-Wl,") || Word.starts_with("-Wp,");
    if (IsList)
      Pieces = SmallVector<StringRef>(split(Word.split(',').second, ','));
    SmallVector<StringRef> Left;
    for (const StringRef Piece : Pieces)
      if (Flags.keeps(Piece, Word.starts_with("-Wp,")))
        Left.push_back(Piece);
    if (!Left.empty()) {
      append_range(Kept, Command.take_front(Last));
      Kept.push_back((IsList ? Word.take_front(4).str() : "") +
                     join(Left, ","));
    }
    Command = Command.drop_front(Last + 1);
  }
  return Kept;
}

} // namespace coexec::tune
