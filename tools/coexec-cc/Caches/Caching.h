//===- Caching.h - The launcher beside ccache and sccache -------*- C++ -*-===//
//
// A cache has to store our output, under a key that has all of our inputs.
//
//   coexec-cc ccache clang ...   We give the cache a stand-in as its compiler,
//                                and the inputs' digest as one more argument.
//   ccache coexec-cc clang ...   The cache has us preprocess, and we add the
//                                inputs to the text.
//   CCACHE_PREFIX=coexec-cc      The key is made without us, so we refuse.
//   coexec-cc --exec make        The cache has the digest in its environment.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CC_CACHES_CACHING_H
#define COEXEC_CC_CACHES_CACHING_H

#include "Compile.h"
#include "coexec/Support/System/Ancestors.h"
#include "coexec/Support/System/BuildInputs.h"

namespace coexec {

/// Starts the argument that only a cache is meant to see.
constexpr llvm::StringRef DigestFlag = "--coexec-inputs=";

/// Our programs, the launcher's options, and the files that those name.
BuildInputs inputsOf(llvm::ArrayRef<std::string> Options);

/// One word for those, which starts with KeyPrefix.
constexpr llvm::StringRef KeyPrefix = "coexec-";
std::string keyOf(llvm::ArrayRef<std::string> Options);

/// Those and the compiler, since a cache takes us for that.
BuildInputs inputsForCache(const Request &Compile,
                           const launch::DriverPlan &Plan);

/// Whether \p Options ask for files that a cache would not bring back.
bool writesSideFiles(llvm::ArrayRef<std::string> Options);

/// The command by which \p Cache runs us, in \p Directory.
CommandLine throughCache(CommandLine Cache, const Request &Compile,
                         const launch::DriverPlan &Plan,
                         const std::string &Directory);

/// Exits if \p Front would store our output as the compiler's own.
void checkCacheInFront(const CompilerCache &Front);

/// Removes what the last job of \p Plan writes.
void removeOutput(const launch::DriverPlan &Plan);

/// Adds our inputs to the dependency file that \p Plan has written, if any.
/// After a fallback that may pass, it keeps the cache in front and the build
/// tool from holding on to the output, and exits if nothing else would do that.
void informBuildTool(const Request &Compile, const launch::DriverPlan &Plan,
                     const std::optional<CompilerCache> &Front, bool MayPass);

} // namespace coexec

#endif // COEXEC_CC_CACHES_CACHING_H
