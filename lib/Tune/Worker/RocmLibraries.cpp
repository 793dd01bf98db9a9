//===- RocmLibraries.cpp - Finds ROCm's libraries -------------------------===//

#include "coexec/Tune/Worker/RocmLibraries.h"
#include <dlfcn.h>

using namespace llvm;

namespace coexec::tune {
namespace {

/// An installation that the user names comes before the loader's own path.
std::vector<std::string> libraryDirectories() {
  std::vector<std::string> Directories;
  for (const char *Variable : {"ROCM_PATH", "HIP_PATH"})
    if (const char *Root = std::getenv(Variable); Root && *Root)
      Directories.push_back(Root + std::string("/lib/"));
  Directories.insert(Directories.end(),
                     {"", "/opt/rocm/lib/", "/opt/rocm/core/lib/"});
  return Directories;
}

} // namespace

Expected<void *> openLibrary(StringRef Name, ArrayRef<const char *> Suffixes) {
  std::string Reason = "it is not installed; set ROCM_PATH if it is";
  for (const std::string &Directory : libraryDirectories()) {
    for (const char *Suffix : Suffixes) {
      const std::string Path = Directory + Name.str() + Suffix;
      if (void *Library = dlopen(Path.c_str(), RTLD_NOW))
        return Library;
      // Any error but "no such file", such as a missing dependency, is the
      // more useful one to report.
      if (const StringRef Message = dlerror();
          !Message.starts_with(Path + ": cannot open"))
        Reason = Message;
    }
  }
  return createStringError("cannot load " + Name + ": " + Reason);
}

Expected<void *> openHip() {
  const char *Chosen = std::getenv("COEXEC_HIP_LIBRARY");
  if (!Chosen || !*Chosen)
    return openLibrary("libamdhip64.so",
                       {".10", ".9", ".8", ".7", ".6", ".5", ""});
  if (void *Library = dlopen(Chosen, RTLD_NOW))
    return Library;
  return createStringError(Twine("cannot load COEXEC_HIP_LIBRARY: ") +
                           dlerror());
}

} // namespace coexec::tune
