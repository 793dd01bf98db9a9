//===- Compiler.h - One Clang on this machine -------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_COMPILER_H
#define COEXEC_TUNE_COMPILE_COMPILER_H

#include "llvm/Support/Error.h"
#include <set>

namespace coexec::tune {

struct Compiler {
  /// Fails unless \p Name is a program that calls itself Clang.
  static llvm::Expected<Compiler> find(llvm::StringRef Name);

  /// The executable and LLVM's shared libraries, which can change while it does
  /// not.
  std::set<std::string> files() const;

  /// Whether an ordinary HIP compile leaves code generation to lld.
  bool generatesAtLinkTime() const { return Major >= 23; }

  std::string Path;
  /// The clang that Path runs, which differs for a wrapper such as hipcc.
  std::string Installed;
  std::string Version; ///< The line from `clang --version`.
  unsigned Major = 0;
};

/// The clang of the LLVM that we were built with, or else clang-N in PATH.
std::string ownCompiler();

/// The one that is \p Named, or else ROCm's, our own LLVM's, or the newest
/// older one.
llvm::Expected<Compiler> baselineCompiler(llvm::StringRef Named);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_COMPILER_H
