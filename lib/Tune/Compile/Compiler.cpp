//===- Compiler.cpp - One Clang on this machine ---------------------------===//

#include "coexec/Tune/Compile/Compiler.h"
#include "coexec/Compile/Producers.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec::tune {
Expected<Compiler> Compiler::find(StringRef Name) {
  const std::string Path = findProgram(Name);
  if (Path.empty())
    return createStringError("there is no compiler '" + Name + "'");
  Expected<std::string> Banner = outputOf({Path, "--version"});
  if (!Banner)
    return Banner.takeError();
  const std::string Version = launch::readDriverPlan(*Banner).Version;
  const unsigned Major = majorOf(Version);
  if (Major == 0)
    return createStringError("'" + Path + "' is not Clang");
  const StringRef Directory =
      StringRef(*Banner).split("InstalledDir: ").second.split('\n').first;
  const std::string Installed =
      Directory.empty() ? "" : findProgram((Directory + "/clang").str());
  return Compiler{Path, realPath(Installed.empty() ? Path : Installed), Version,
                  Major};
}

std::set<std::string> Compiler::files() const {
  std::set<std::string> Found = {realPath(Path), Installed};
  std::error_code Failure;
  for (sys::fs::directory_iterator At(pathFrom(Installed, "../lib"), Failure),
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
