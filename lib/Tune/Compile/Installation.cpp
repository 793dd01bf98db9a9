//===- Installation.cpp - Finds our programs and the compilers ------------===//

#include "coexec/Tune/Compile/Installation.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Process.h"
#include "coexec/Tune/Compile/Compiler.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace coexec::tune {
Expected<std::string> pluginPath() {
  const std::string Executable = programPath();
  const StringRef Root =
      sys::path::parent_path(sys::path::parent_path(Executable));
  for (const StringRef Directory : {"lib", "lib64"})
    if (std::string Path = (Root + "/" + Directory + "/libCoExec.so").str();
        sys::fs::exists(Path))
      return Path;
  return createStringError("the plugin is missing from '" + Root + "/lib'");
}

Expected<std::string> toolPath(StringRef Name) {
  std::string Path = pathFrom(programPath(), Name);
  if (!sys::fs::can_execute(Path))
    return createStringError("'" + Path + "' is missing");
  return Path;
}

std::string rocmCompiler() {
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

} // namespace coexec::tune
