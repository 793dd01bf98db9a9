//===- Compiler.cpp - One Clang on this machine ---------------------------===//

#include "coexec/Tune/Compile/Compiler.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Launch/Producers.h"
#include "coexec/Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec::tune {
namespace {

std::string realPath(StringRef Path) {
  SmallString<256> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : std::string(Real);
}

} // namespace

Expected<Compiler> Compiler::find(StringRef Name) {
  const std::string Path = findProgram(Name);
  if (Path.empty())
    return createStringError("there is no compiler '" + Name + "'");
  Expected<std::string> Banner = outputOf({Path, "--version"});
  if (!Banner)
    return Banner.takeError();
  const std::string Version = launch::readDriverPlan(*Banner).Version;
  const unsigned Major = launch::majorOf(Version);
  if (Major == 0)
    return createStringError("'" + Path + "' is not Clang");
  return Compiler{Path, Version, Major};
}

std::set<std::string> Compiler::files() const {
  std::set<std::string> Found = {Path};
  std::error_code Failure;
  for (sys::fs::directory_iterator
           At(pathFrom(realPath(Path), "../lib"), Failure),
       End;
       At != End && !Failure; At.increment(Failure))
    if (const StringRef Name = sys::path::filename(At->path());
        (Name.starts_with("libLLVM.so") ||
         Name.starts_with("libclang-cpp.so")) &&
        sys::fs::is_regular_file(At->path()))
      Found.insert(realPath(At->path()));
  return Found;
}

} // namespace coexec::tune
