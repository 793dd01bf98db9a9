//===- Installation.cpp - Finds the plugin and its compiler ---------------===//

#include "coexec/Tune/Compile/Installation.h"
#include "coexec/Support/Files.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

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

std::string defaultCompiler() {
  constexpr const char *Own = COEXEC_LLVM_BIN "/clang";
  return sys::fs::can_execute(Own)
             ? Own
             : "clang-" + std::to_string(LLVM_VERSION_MAJOR);
}

} // namespace coexec::tune
