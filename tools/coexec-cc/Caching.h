//===- Caching.h - The launcher beside ccache and sccache -------*- C++ -*-===//
//
// A cache has to store our output, under a key that has all of our inputs.
//
//   coexec-cc ccache clang ...   We give the cache a stand-in as its compiler,
//                                and the inputs' digest as one more argument.
//   ccache coexec-cc clang ...   The cache has us preprocess, and we add the
//                                inputs to the text.
//   CCACHE_PREFIX=coexec-cc      The key is made without us, so we refuse.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CC_CACHING_H
#define COEXEC_CC_CACHING_H

#include "Wrappers.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Support/System/Ancestors.h"
#include "coexec/Support/System/BuildInputs.h"

namespace coexec {

/// Starts the argument that only a cache is meant to see.
constexpr llvm::StringRef DigestFlag = "--coexec-inputs=";

/// Our programs, the launcher's \p Options and the files that those name.
BuildInputs inputsOf(llvm::ArrayRef<std::string> Options);

/// The same, and the compiler, since a cache takes us for that.
BuildInputs inputsForCache(llvm::ArrayRef<std::string> Options,
                           llvm::StringRef Compiler,
                           const launch::DriverPlan &Plan);

/// Whether \p Options ask for files that a cache would not bring back.
bool writesSideFiles(llvm::ArrayRef<std::string> Options);

/// The command by which the cache of \p Command runs us, in \p Directory.
llvm::Expected<CommandLine> throughCache(const Unwrapped &Command,
                                         llvm::ArrayRef<std::string> Options,
                                         const launch::DriverPlan &Plan,
                                         const std::string &Directory);

/// Fails if \p Front would store our output as the compiler's own.
llvm::Error checkCacheInFront(const CompilerCache &Front);

/// Adds \p Inputs to the dependency file that \p Plan has written, if any.
llvm::Error listInputs(const BuildInputs &Inputs,
                       const launch::DriverPlan &Plan);

/// After a fallback that may pass, this keeps the cache in front and the build
/// tool from holding on to the output. It fails if nothing else would do that.
llvm::Error arrangeRetry(llvm::ArrayRef<std::string> Options,
                         const launch::DriverPlan &Plan,
                         const std::optional<CompilerCache> &Front);

} // namespace coexec

#endif // COEXEC_CC_CACHING_H
