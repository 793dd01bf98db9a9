//===- Compiler.cpp - One Clang on this machine ---------------------------===//

#include "coexec/Tune/Compile/Compiler.h"
#include "coexec/Compile/Producers.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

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

/// In ROCM_PATH, in /opt/rocm, or behind an amdclang or a hipcc in PATH.
static std::string rocmCompiler() {
  for (const std::string &Root :
       {sys::Process::GetEnv("ROCM_PATH").value_or(""),
        std::string("/opt/rocm")})
    for (const char *Place : {"/lib/llvm/bin/clang", "/llvm/bin/clang"})
      if (!Root.empty() && sys::fs::can_execute(Root + Place))
        return Root + Place;
  for (const StringRef Wrapper : {"amdclang", "hipcc"})
    if (const auto Clang = expectedToOptional(Compiler::find(Wrapper)))
      return Clang->Installed;
  return "";
}

std::string ownCompiler() {
  constexpr const char *Own = COEXEC_LLVM_BIN "/clang";
  return sys::fs::can_execute(Own)
             ? Own
             : "clang-" + std::to_string(LLVM_VERSION_MAJOR);
}

Expected<Compiler> baselineCompiler(StringRef Named) {
  if (!Named.empty())
    return Compiler::find(Named);
  SmallVector<std::string> Choices = {rocmCompiler(), ownCompiler()};
  for (unsigned Major = LLVM_VERSION_MAJOR; Major >= OldestMajor; --Major)
    Choices.push_back("clang-" + std::to_string(Major));
  for (const std::string &Choice : Choices)
    if (!findProgram(Choice).empty())
      return Compiler::find(Choice);
  return createStringError("neither ROCm nor clang-" + Twine(OldestMajor) +
                           " to clang-" + Twine(LLVM_VERSION_MAJOR) +
                           " was found; name a compiler with --compiler");
}

} // namespace coexec::tune
