//===- Ancestors.cpp - The programs that started this one -----------------===//

#include "coexec/Support/System/Ancestors.h"
#include "coexec/Support/System/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

std::string pathOf(pid_t Process, StringRef Entry) {
  return ("/proc/" + Twine(Process) + "/" + Entry).str();
}

/// These files claim to be empty, so they have to be read to their end.
std::string readEntry(pid_t Process, StringRef Entry) {
  const ErrorOr<FileContents> File =
      MemoryBuffer::getFileAsStream(pathOf(Process, Entry));
  return File ? (*File)->getBuffer().str() : "";
}

/// 0 if it has none that we can see.
pid_t parentOf(pid_t Process) {
  const std::string Status = readEntry(Process, "status");
  StringRef Number = StringRef(Status).split("\nPPid:").second.ltrim();
  pid_t Parent = 0;
  return Number.consumeInteger(10, Parent) ? 0 : Parent;
}

/// The nearest whose program has a name that starts with one of \p Names, or 0.
pid_t findAncestor(ArrayRef<StringRef> Names) {
  pid_t Process = getppid();
  for (; Process != 0; Process = parentOf(Process)) {
    // It may have been started through a link, as with a compiler's name.
    const std::string Program = realPath(pathOf(Process, "exe"));
    if (any_of(Names, [&](StringRef Name) {
          return sys::path::filename(Program).starts_with(Name);
        }))
      break;
  }
  return Process;
}

} // namespace

bool CompilerCache::isCcache() const {
  return sys::path::filename(Program).starts_with("ccache");
}

std::optional<CompilerCache> cacheInFront() {
  const pid_t Cache = findAncestor({"ccache", "sccache"});
  if (Cache == 0)
    return std::nullopt;
  return CompilerCache{realPath(pathOf(Cache, "exe")), commandLineOf(Cache)};
}

bool isUnderBuildTool() {
  return findAncestor({"make", "gmake", "ninja"}) != 0;
}

CommandLine commandLineOf(pid_t Process) {
  const std::string Text = readEntry(Process, "cmdline");
  CommandLine Command;
  if (!Text.empty())
    for (const StringRef Word : split(StringRef(Text).drop_back(), '\0'))
      Command.emplace_back(Word);
  return Command;
}

} // namespace coexec
