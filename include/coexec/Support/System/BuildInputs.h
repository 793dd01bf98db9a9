//===- BuildInputs.h - The files that decide our code -----------*- C++ -*-===//
//
// Our programs, a tuned file and a model file decide an object's code as much
// as its headers do, but no compiler reports them. So we add them where build
// tools and caches look for headers.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_SYSTEM_BUILDINPUTS_H
#define COEXEC_SUPPORT_SYSTEM_BUILDINPUTS_H

#include "llvm/Support/Error.h"

namespace coexec {

struct BuildInputs {
  /// A relative path stays relative, so that a cache which two checkouts share
  /// looks at each one's own file.
  std::vector<std::string> Files;
  /// Whatever else decides the code.
  std::vector<std::string> Facts;

  /// Adds the file if \p Flag is a setting that names one to read.
  bool addFileOf(llvm::StringRef Flag);

  /// Of the facts and the files' contents, wherever the files are.
  std::string digest() const;

  /// Makes the files prerequisites of the first rule in the dependency file at
  /// \p Path, if there is one. A file that is missing is always out of date.
  llvm::Error addToDependencyFile(llvm::StringRef Path) const;

  /// Ends the preprocessor's output at \p Path with a line marker for each
  /// file, and the digest. A cache watches the files that the markers name, and
  /// when one has changed, goes by the text.
  llvm::Error addToPreprocessed(llvm::StringRef Path) const;
};

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_BUILDINPUTS_H
