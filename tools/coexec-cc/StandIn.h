//===- StandIn.h - The launcher in another program's place ------*- C++ -*-===//
//
// Under -fgpu-rdc, -foffload-lto and the new offload driver, lld generates the
// code. We cannot run those jobs ourselves: the old driver writes files between
// them, and the new one leaves them to clang-linker-wrapper, which removes the
// code object as it ends. Both look for lld in COMPILER_PATH first, so we put a
// link to ourselves there, with a file beside it that says what to do.
//
// A cache behind us gets such a link as its compiler: see Caching.h.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CC_STANDIN_H
#define COEXEC_CC_STANDIN_H

#include "coexec/Launch/Jobs.h"

namespace coexec {

/// What the launcher tells a stand-in.
struct Handover {
  CommandLine Options; ///< The launcher's.
  std::string Program; ///< The compiler, or the device's linker.
  std::string HostLinker =
      {};                   ///< With -fuse-ld=lld, that link comes to us too.
  std::string Version = {}; ///< The compiler's, for a linker.
};

Handover readHandover(llvm::StringRef StandInPath);

/// Has the programs that we start find us as the linker, in \p Directory. It
/// does nothing if \p Plan can lead to no device link.
void standInForLinker(const launch::DriverPlan &Plan,
                      const CommandLine &Options, const std::string &Directory);

/// Returns the path of a program in \p Directory that acts as \p Compiler does
/// behind a launcher with \p Options.
std::string standInForCompiler(const std::string &Compiler,
                               const CommandLine &Options,
                               const std::string &Directory);

/// Whether a program that was started as \p Path is to act as one.
bool isLinkerStandIn(llvm::StringRef Path);
bool isCompilerStandIn(llvm::StringRef Path);

} // namespace coexec

#endif // COEXEC_CC_STANDIN_H
