//===- Startup.cpp - A Clang driver becomes coexec-cc ---------------------===//
//
// Every route to a HIP compiler ends in a Clang driver, whether it leads
// through PATH, hipcc or an absolute path. So no build sees a file of ours in
// a compiler's place, and none can remember one.
//
//===----------------------------------------------------------------------===//

#include "Preload.h"
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

namespace coexec::preload {
namespace {

using Text = std::string_view;

constexpr const char *OwnProgram = "/proc/self/exe";

bool suggestsHip(Text Argument) {
  constexpr Text Starts[] = {"--amdgpu-target", "--config",  "--cuda-gpu-arch",
                             "--hip-link",      "--offload", "-fgpu-rdc",
                             "-mcpu=gfx",       "-xhip",     "--language=hip"};
  for (const Text Start : Starts)
    if (Argument.starts_with(Start))
      return true;
  return Argument == "hip" || Argument == "hip-cpp-output" ||
         Argument.starts_with('@') || Argument.ends_with(".hip") ||
         Argument.ends_with(".hipi");
}

/// coexec-cc reads a response file more than once.
bool namesPipe(const char *Argument) {
  struct stat File;
  return Argument[0] == '@' && stat(Argument + 1, &File) == 0 &&
         !S_ISREG(File.st_mode);
}

/// The path by which this program was started, unless that was a descriptor's.
const char *startedAs(const char *Program) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives it so.
  const auto *Path = reinterpret_cast<const char *>(getauxval(AT_EXECFN));
  return Path && !Text(Path).starts_with("/dev/fd/") &&
                 !Text(Path).starts_with("/proc/")
             ? Path
             : Program;
}

void becomeLauncher(const char *Launcher, const char *Driver, int Count,
                    char **Arguments) {
  const char *const First[] = {Launcher, AsDriverFlag, Driver};
  const Array<const char *> Command(std::size(First) + Count);
  if (!Command)
    return;
  size_t Size = 0;
  for (const char *Word : First)
    Command[Size++] = Word;
  for (int I = 0; I < Count; ++I)
    Command[Size++] = Arguments[I];
  execv(Launcher, const_cast<char **>(Command.data()));
  dprintf(STDERR_FILENO,
          "coexec-cc: kept the compiler's code: cannot run '%s': %s\n",
          Launcher, strerror(errno));
}

/// A build may have given ccache a namespace of its own since --exec did.
void restoreCcacheKey() {
  const char *Key = getenv(KeyVariable);
  const char *Value = getenv(CcacheKeyVariable);
  char *Both = nullptr;
  if (Key && !(Value && strstr(Value, Key)) &&
      asprintf(&Both, "%s%s", Value ? Value : "", Key) > 0) {
    setenv(CcacheKeyVariable, Both, /*replace=*/1);
    free(Both);
  }
}

/// glibc gives a constructor the arguments of main().
[[gnu::constructor]] void start(int Count, char **Arguments) {
  const char *Launcher = launcher();
  char Program[PATH_MAX] = {};
  if (!Launcher || Count < 1 ||
      readlink(OwnProgram, Program, sizeof Program - 1) < 0)
    return;
  const Text Name = fileName(Program);
  if (Name.starts_with("ccache"))
    restoreCcacheKey();
  // LLVM can be built as one program, which goes by the name that it is given.
  if (isDriverName(fileName(Name == "llvm" ? Arguments[0] : Program)) &&
      mayCompileHip(Count, Arguments))
    becomeLauncher(Launcher, startedAs(Program), Count, Arguments);
}

} // namespace

const char *fileName(const char *Path) {
  const char *Slash = strrchr(Path, '/');
  return Slash ? Slash + 1 : Path;
}

bool isDriverName(const char *FileName) {
  Text Name = FileName;
  Name.remove_suffix(Name.size() - (Name.find_last_not_of("-.0123456789") + 1));
  return Name.ends_with("clang") || Name.ends_with("clang++");
}

bool mayCompileHip(int Count, char *const *Arguments) {
  bool IsSuggested = false;
  for (int I = 1; I < Count; ++I) {
    const Text Argument = Arguments[I];
    if (Argument.starts_with("-cc1") || Argument == "-E" ||
        Argument == "-###" || namesPipe(Arguments[I]))
      return false;
    IsSuggested |= suggestsHip(Argument);
  }
  return IsSuggested;
}

} // namespace coexec::preload
