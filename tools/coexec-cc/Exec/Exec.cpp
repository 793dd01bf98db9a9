//===- Exec.cpp - Any command, with us before its compilers ---------------===//

#include "Exec.h"
#include "Caches/Caching.h"
#include "Options.h"
#include "ScratchDirectory.h"
#include "Summary.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Interception.h"
#include "coexec/Support/System/Tool.h"
#include "coexec/Support/System/Wrapping.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

std::string valueOfVariable(const char *Name) {
  return sys::Process::GetEnv(Name).value_or("");
}

void setVariable(const char *Name, const Twine &Value) {
  setenv(Name, Value.str().c_str(), /*replace=*/1);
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
  return becomeProgram(Command, "coexec-cc");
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
  orExit(preloadLibrary("libCoExecPreload.so"));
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
