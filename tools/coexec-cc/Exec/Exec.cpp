//===- Exec.cpp - Any command, with us before its compilers ---------------===//

#include "Exec.h"
#include "Caches/Caching.h"
#include "Options.h"
#include "ResultCache.h"
#include "ScratchDirectory.h"
#include "Summary.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Interception.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

/// A shell's statuses for a command that it cannot run, or cannot find.
constexpr int NotRun = 126, NotFound = 127;

std::string valueOfVariable(const char *Name) {
  return sys::Process::GetEnv(Name).value_or("");
}

void setVariable(const char *Name, const Twine &Value) {
  setenv(Name, Value.str().c_str(), /*replace=*/1);
}

/// A path that the loader can take. It splits LD_PRELOAD at blanks and colons,
/// and has no quotes.
std::string preloadPath() {
  const auto IsPlain = [](StringRef Path) {
    return Path.find_first_of(" :$") == StringRef::npos;
  };
  std::string Path =
      realPath(pathFrom(programPath(), "../lib/libCoExecPreload.so"));
  if (!sys::fs::exists(Path))
    exitWithError("--exec needs '" + Path + "', which is missing");
  if (IsPlain(Path))
    return Path;
  const std::string Directory = cacheDirectory();
  std::string Link = Directory + "/preload-" + digestOf(Path) + ".so";
  if (!Directory.empty() && IsPlain(Link) &&
      !sys::fs::create_directories(Directory))
    std::ignore = sys::fs::create_link(Path, Link);
  if (!IsPlain(Link) || realPath(Link) != Path)
    exitWithError("LD_PRELOAD cannot name '" + Path +
                  "'; set XDG_CACHE_HOME to a directory whose path has no "
                  "blank or colon, for a link to it");
  return Link;
}

/// The user's own libraries stay first.
void preload(StringRef Path) {
  const std::string Others = valueOfVariable("LD_PRELOAD");
  if (!StringRef(Others).contains(Path))
    setVariable("LD_PRELOAD", Others + (Others.empty() ? "" : ":") + Path);
  // A program with ASan would refuse to start behind another library, although
  // ours passes each call on.
  const std::string Asan = valueOfVariable("ASAN_OPTIONS");
  setVariable("ASAN_OPTIONS",
              "verify_asan_link_order=0" + (Asan.empty() ? "" : ":" + Asan));
}

void markCcache(const CommandLine &Flags, StringRef Key) {
  // The variable would hide a namespace in ccache's own configuration.
  const std::string Namespace =
      expectedToOptional(outputOf({"ccache", "--get-config", "namespace"}))
          .value_or(valueOfVariable(CcacheKeyVariable));
  setVariable(CcacheKeyVariable, StringRef(Namespace).trim() + Key);
  if (writesSideFiles(Flags))
    setVariable("CCACHE_RECACHE", "1");
}

/// These keep compiled kernels under keys that we cannot add to, so each gets
/// a directory within its usual one.
void moveJitCaches(StringRef Key) {
  SmallString<128> Temporary, Home, Caches;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Temporary);
  const std::string User =
      sys::Process::GetEnv("USER").value_or(std::to_string(geteuid()));
  if (!sys::path::home_directory(Home) || !sys::path::cache_directory(Caches))
    Home = Caches = (Temporary + "/coexec_" + User).str();
  const std::pair<const char *, std::string> Usual[] = {
      {"CUPY_CACHE_DIR", (Home + "/.cupy/kernel_cache").str()},
      // Only the name of its usual one keeps MIOpen's releases apart.
      {"MIOPEN_CUSTOM_CACHE_DIR", ""},
      {"PYTORCH_KERNEL_CACHE_PATH", (Caches + "/torch/kernels").str()},
      {"TILELANG_CACHE_DIR", (Home + "/.tilelang/cache").str()},
      {"TORCH_EXTENSIONS_DIR", (Caches + "/torch_extensions").str()},
      {"TORCHINDUCTOR_CACHE_DIR",
       (Temporary + "/torchinductor_" + User).str()}};
  for (const auto &[Name, Default] : Usual) {
    const std::string Given = valueOfVariable(Name);
    if (Given.empty() && Default.empty())
      continue;
    // Only TileLang takes a list.
    const char Separator = StringRef(Name).starts_with("TILELANG") ? ':' : '\0';
    CommandLine Ours;
    for (const StringRef Root :
         split(Given.empty() ? Default : Given, Separator))
      Ours.push_back((Root + "/" + Key).str());
    setVariable(Name, join(Ours, ":"));
  }
}

int becomeCommand(CommandLine Command) {
  // Within the command the library does this, but we do not have it loaded.
  if (sys::path::filename(Command.front()) == "sccache" && Command.size() > 2 &&
      !Command[1].starts_with('-'))
    Command.insert(Command.begin(), programPath());
  std::vector<char *> Words;
  for (const std::string &Word : Command)
    Words.push_back(const_cast<char *>(Word.c_str()));
  Words.push_back(nullptr);
  execvp(Words.front(), Words.data());
  const std::error_code Failure = errnoAsErrorCode();
  errs() << "coexec-cc: error: cannot run '" << Command.front()
         << "': " << Failure.message() << '\n';
  return Failure == std::errc::no_such_file_or_directory ? NotFound : NotRun;
}

} // namespace

int execWith(const CommandLine &Flags, const CommandLine &Command) {
  const launch::Options Asked = readOptions(Flags);
  orExit(launch::checkFlags(Asked.Settings));
  if (Command.empty())
    exitWithError("--exec needs a command; see --help");
  // It then fails as in a shell, with no summary.
  if (findProgram(Command.front()).empty())
    return becomeCommand(Command);
  exportOptions(Flags);
  const CommandLine Exported = withEnvironmentOptions({});
  const std::string Key = keyOf(Exported);
  markCcache(Exported, Key);
  moveJitCaches(Key);
  preload(preloadPath());
  setVariable(KeyVariable, Key);
  setVariable(LauncherVariable, programPath());
  unsetenv(NestedVariable);
  return withScratchDirectory(
      [&](const std::string &Directory) {
        if (Directory.empty())
          exitWithError("--exec needs a temporary directory; set TMPDIR");
        orExit(startSummary(Directory));
        return becomeCommand(Command);
      },
      [&](const std::string &Directory) {
        std::string Summary;
        raw_string_ostream OS(Summary);
        if (!Directory.empty())
          printSummary(Directory, Asked.Verbose, OS);
        errs() << Summary;
      });
}

} // namespace coexec
