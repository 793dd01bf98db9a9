//===- Wrappers.cpp - What stands between us and the compiler -------------===//

#include "Wrappers.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace coexec {
namespace {

bool isCache(StringRef Path) {
  return is_contained({"ccache", "sccache"}, sys::path::filename(Path));
}

bool isWrapper(StringRef Path) {
  return isCache(Path) ||
         is_contained({"distcc", "icecc"}, sys::path::filename(Path));
}

/// Another installation's link would lead back to ours.
bool isLauncher(StringRef Path) {
  const std::string Real = realPath(Path);
  return sys::path::filename(Real) == "coexec-cc" ||
         sys::fs::equivalent(Real, programPath());
}

bool isAssignment(StringRef Word) {
  const size_t Sign = Word.find('=');
  return Sign != StringRef::npos && all_of(Word.take_front(Sign), [](char C) {
           return isAlnum(C) || C == '_';
         });
}

/// CMake projects often configure their cache with `env` or `cmake -E env`.
ArrayRef<std::string> takeEnvironment(ArrayRef<std::string> Command) {
  const StringRef Name = sys::path::filename(Command.front());
  ArrayRef<std::string> Rest = Command.drop_front();
  if (Name == "cmake" && Rest.size() > 2 && Rest[0] == "-E" && Rest[1] == "env")
    Rest = Rest.drop_front(2);
  else if (Name != "env")
    return Command;
  const ArrayRef<std::string> Variables = Rest.take_while(isAssignment);
  Rest = Rest.drop_front(Variables.size());
  if (Rest.empty() || Rest.front().starts_with('-'))
    return Command;
  for (const StringRef Assignment : Variables) {
    const auto [Variable, Value] = Assignment.split('=');
    setenv(Variable.str().c_str(), Value.str().c_str(), /*replace=*/1);
  }
  return Rest;
}

/// As a wrapper does, this takes the first program of the link's name in PATH
/// that is neither we nor, with \p SkipsWrappers, another such link.
std::string nextInPath(StringRef Link, bool SkipsWrappers) {
  const std::string Path = sys::Process::GetEnv("PATH").value_or("");
  for (const StringRef Directory : split(Path, ':')) {
    std::string Found = findProgram(((Directory.empty() ? "." : Directory) +
                                     "/" + sys::path::filename(Link))
                                        .str());
    if (!Found.empty() && !isLauncher(Found) &&
        !(SkipsWrappers && isWrapper(realPath(Found))))
      return Found;
  }
  return "";
}

} // namespace

bool hasCompilersName(StringRef Path) {
  const StringRef Name = sys::path::filename(Path);
  return Name.contains("clang") || Name.contains("hipcc");
}

std::string compilerBehind(StringRef Link, bool SkipsWrappers) {
  if (std::string Found = nextInPath(Link, SkipsWrappers); !Found.empty())
    return Found;
  const StringRef Name = sys::path::filename(Link);
  // ROCm's own folders are often not in PATH.
  for (const char *Root : {std::getenv("ROCM_PATH"), std::getenv("HIP_PATH"),
                           std::getenv("ROCM_HOME")})
    for (const StringRef Folder : {"/bin/", "/lib/llvm/bin/"})
      if (std::string Found =
              Root ? findProgram((Root + Folder + Name).str()) : "";
          !Found.empty() && !isLauncher(Found))
        return Found;
  exitWithError("'" + Link +
                "' is a link to coexec-cc, and there is no other '" + Name +
                "' in PATH or in $ROCM_PATH");
}

Unwrapped unwrap(ArrayRef<std::string> Command) {
  Unwrapped Parts;
  Command = takeEnvironment(Command);
  // `ccache --version` names no compiler.
  while (isWrapper(Command.front())) {
    const ArrayRef<std::string> Rest =
        Command.drop_front().drop_while(isAssignment);
    if (Rest.empty() || Rest.front().starts_with('-'))
      break;
    if (Parts.Cache.empty() && isCache(Command.front()))
      Parts.Cache = Command.drop_back(Rest.size());
    Command = Rest;
  }
  Parts.Compile = Command;
  std::string &Compiler = Parts.Compile.front();
  const std::string Real = realPath(findProgram(Compiler));
  if (Real.empty())
    exitWithError("there is no program '" + Compiler + "'");
  if (isWrapper(Compiler) || !isWrapper(Real))
    return Parts;
  if (Parts.Cache.empty() && isCache(Real))
    Parts.Cache = {Real};
  Compiler = nextInPath(Command.front(), /*SkipsWrappers=*/true);
  if (Compiler.empty())
    exitWithError("'" + Command.front() + "' is a link to " + Real +
                  ", and PATH has no compiler of that name");
  return Parts;
}

} // namespace coexec
