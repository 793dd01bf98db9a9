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

struct Handover {
  std::string Version; ///< The compiler's.
  std::string DeviceLinker;
  std::string HostLinker; ///< With -fuse-ld=lld, that link comes to us too.
  CommandLine Options;    ///< The launcher's.
};

/// Has the programs that we start find us as the linker, in \p Directory. It
/// does nothing if \p Plan can lead to no device link.
llvm::Error standInForLinker(const launch::DriverPlan &Plan,
                             llvm::ArrayRef<std::string> Options,
                             const std::string &Directory);

/// Whether a program that was started as \p Path is to act as the linker.
bool isLinkerStandIn(llvm::StringRef Path);

llvm::Expected<Handover> readHandover(llvm::StringRef StandInPath);

/// Returns the path of a program in \p Directory that acts as \p Compiler does
/// behind a launcher with \p Options.
llvm::Expected<std::string>
standInForCompiler(llvm::StringRef Compiler,
                   llvm::ArrayRef<std::string> Options,
                   const std::string &Directory);

bool isCompilerStandIn(llvm::StringRef Path);

/// The options, and then the compiler.
llvm::Expected<CommandLine> readCompilerHandover(llvm::StringRef StandInPath);

} // namespace coexec

#endif // COEXEC_CC_STANDIN_H
