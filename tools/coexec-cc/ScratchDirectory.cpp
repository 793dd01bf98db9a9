//===- ScratchDirectory.cpp - A directory that always goes away -----------===//

#include "ScratchDirectory.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "coexec/Support/System/Wrapping.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <csignal>
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

std::string makeDirectory() {
  SmallString<128> Asked;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Asked);
  for (const char *Place : {Asked.c_str(), "/tmp", "/var/tmp", "/dev/shm"})
    if (std::string Path = absolutePath(Place) + "/coexec-cc-XXXXXX";
        mkdtemp(Path.data()))
      return Path;
  return "";
}

} // namespace

int withScratchDirectory(function_ref<int(const std::string &)> Work,
                         function_ref<void(const std::string &)> Afterwards) {
  const std::string Path = makeDirectory();
  Expected<int> Ending = runWorker([&] { return Work(Path); });
  // The worker's status counts, even if nobody reads what we say.
  std::signal(SIGPIPE, SIG_IGN);
  if (Afterwards)
    Afterwards(Path);
  if (const std::error_code Failure =
          Path.empty() ? std::error_code() : sys::fs::remove_directories(Path))
    errs() << "coexec-cc: cannot remove '" << Path << "': " << Failure.message()
           << '\n';
  errs().clear_error();
  return endLike(orExit(std::move(Ending)));
}

} // namespace coexec
