//===- RocmLibraries.cpp - Finds ROCm's libraries -------------------------===//

#include "coexec/Tune/Worker/RocmLibraries.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Process.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <dlfcn.h>

using namespace llvm;

namespace coexec::tune {
namespace {

using Folders = std::vector<std::string>;

Folders namedBy(ArrayRef<const char *> Variables) {
  Folders Named;
  for (const char *Variable : Variables)
    if (const char *Folder = std::getenv(Variable); Folder && *Folder)
      Named.emplace_back(Folder);
  return Named;
}

/// Where pip has installed \p Package: in the active environment, or in the one
/// that holds this program.
Folders pythonPackages(StringRef Package) {
  Folders Prefixes = namedBy({"VIRTUAL_ENV", "CONDA_PREFIX"}), Found;
  Prefixes.push_back(pathFrom(programPath(), ".."));
  for (const std::string &Prefix : Prefixes) {
    for (const char *Libraries : {"/lib", "/lib64"}) {
      std::error_code Failure;
      for (sys::fs::directory_iterator Entry(Prefix + Libraries, Failure), End;
           !Failure && Entry != End; Entry.increment(Failure)) {
        if (!sys::path::filename(Entry->path()).starts_with("python3"))
          continue;
        for (const char *Site : {"/site-packages/", "/dist-packages/"})
          if (std::string Folder = Entry->path() + Site + Package.str();
              sys::fs::is_directory(Folder))
            Found.push_back(std::move(Folder));
      }
    }
  }
  return Found;
}

/// The user has chosen these, so they come before what the system has.
Folders chosenRoots() {
  Folders Roots = namedBy({"ROCM_PATH", "HIP_PATH"});
  append_range(Roots, pythonPackages("_rocm_sdk_core"));
  return Roots;
}

/// PyTorch's wheels for ROCm up to 7.2 have a copy of its libraries.
Folders otherRoots() {
  Folders Roots = {"/opt/rocm", "/opt/rocm/core"};
  append_range(Roots, pythonPackages("torch"));
  return Roots;
}

/// The empty one stands for the system's own search path.
Folders searchPath(StringRef Subfolder) {
  Folders Path;
  for (const std::string &Root : chosenRoots())
    Path.push_back(Root + Subfolder.str());
  Path.emplace_back();
  for (const std::string &Root : otherRoots())
    Path.push_back(Root + Subfolder.str());
  return Path;
}

} // namespace

std::string findRocmProgram(StringRef Name) {
  for (const std::string &Directory : searchPath("/bin/"))
    if (std::string Path = findProgram(Directory + Name.str()); !Path.empty())
      return Path;
  return "";
}

Expected<void *> openLibrary(StringRef Name, ArrayRef<const char *> Suffixes) {
  std::string Reason = "it is not installed; set ROCM_PATH if it is";
  for (const std::string &Directory : searchPath("/lib/")) {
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
