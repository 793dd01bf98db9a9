//===- ResultCache.cpp - Keeps the results of run-time compiles -----------===//
//
// A file has a line with the digest of the rest, a line with the report, and
// then the object.
//
//===----------------------------------------------------------------------===//

#include "ResultCache.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Wrapping.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <fcntl.h>
#include <sys/stat.h>

using namespace llvm;

namespace coexec {
namespace {

constexpr uint64_t MostMebibytes = 1024;

/// LLVM prunes only files whose names start so.
std::string pathOf(StringRef Key) {
  const std::string Directory = userCacheDirectory();
  return Directory.empty() ? ""
                           : (Directory + "/hiprtc/llvmcache-" + Key).str();
}

void prune(StringRef Directory) {
  CachePruningPolicy Policy;
  Policy.Expiration = std::chrono::days(30);
  Policy.MaxSizeBytes = MostMebibytes << 20;
  // Only LLVM 23 gives an error.
  consumeError(Expected<bool>(pruneCache(Directory, Policy)).takeError());
}

} // namespace

std::optional<RunTimeResult> loadResult(StringRef Key) {
  const std::string Path = pathOf(Key);
  const std::string File =
      expectedToOptional(readFile(Path, MostMebibytes)).value_or("");
  const auto [Digest, Rest] = StringRef(File).split('\n');
  const auto [Line, Object] = Rest.split('\n');
  std::optional<CompileReport> Report =
      expectedToOptional(decodeJsonText<CompileReport>(Line, ""));
  if (!Report || Digest != digestOf(Rest))
    return std::nullopt;
  // Pruning goes by the time of access, which a mount may not keep.
  utimensat(AT_FDCWD, Path.c_str(), nullptr, 0);
  return RunTimeResult{std::move(*Report), Object.str()};
}

void storeResult(StringRef Key, const RunTimeResult &Result) {
  const std::string Path = pathOf(Key);
  const StringRef Directory = sys::path::parent_path(Path);
  if (Path.empty() ||
      sys::fs::create_directories(Directory, true, sys::fs::perms::owner_all))
    return;
  const std::string Rest = toJsonText(Result.Report) + "\n" + Result.Object;
  consumeError(writeFile(Path, digestOf(Rest) + "\n" + Rest));
  prune(Directory);
}

} // namespace coexec
