//===- Toolchain.h - A compiler and a build of the plugin -------*- C++ -*-===//

#ifndef COEXEC_TUNE_TOOLCHAIN_H
#define COEXEC_TUNE_TOOLCHAIN_H

#include "coexec/Support/Process.h"
#include "coexec/Tune/Candidates.h"
#include "coexec/Tune/Subject.h"

namespace coexec::tune {

/// How to compile one subject, whatever the candidate.
struct Recipe {
  CommandLine Words;
  /// Of the preprocessed source and the flags, but not of where they are.
  std::string Digest;
};

struct Compiled {
  Outcome End = Outcome::Ok;
  std::string Detail = {};
  std::string Image = {};
  std::string Remarks = {};

  bool pluginSaw(llvm::StringRef Symbol) const;
};

struct Toolchain {
  /// An empty argument takes our own.
  static llvm::Expected<Toolchain> find(llvm::StringRef Compiler,
                                        llvm::StringRef Plugin);

  llvm::Expected<Recipe> recipeFor(const Subject &S) const;
  Compiled compile(const Recipe &How, llvm::StringRef Candidate,
                   uint64_t DynamicLds) const;

  std::string Compiler;
  std::string Plugin;
  std::string Version; ///< The compiler's own words.
  unsigned Major = 0;
  std::string PluginDigest;
  /// Of the compiler, its libraries, the plugin and this program.
  std::string Digest;

  CommandLine Flags; ///< The user's, for every source.
  Seconds Timeout{600};
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_TOOLCHAIN_H
