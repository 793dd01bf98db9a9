//===- Wrappers.cpp - What stands between us and the compiler -------------===//

#include "Wrappers.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/ADT/StringExtras.h"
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
/// that is no such link.
std::string compilerBehind(StringRef Link) {
  const std::string Path = sys::Process::GetEnv("PATH").value_or("");
  for (const StringRef Directory : split(Path, ':')) {
    std::string Found = findProgram(((Directory.empty() ? "." : Directory) +
                                     "/" + sys::path::filename(Link))
                                        .str());
    if (!Found.empty() && !isWrapper(realPath(Found)))
      return Found;
  }
  return "";
}

} // namespace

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
  Compiler = compilerBehind(Command.front());
  if (Compiler.empty())
    exitWithError("'" + Command.front() + "' is a link to " + Real +
                  ", and PATH has no compiler of that name");
  return Parts;
}

} // namespace coexec
