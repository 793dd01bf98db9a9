//===- RunTimeIr.h - The IR of a compile at run time ------------*- C++ -*-===//
//
// comgr runs Clang's driver within the program, and shows nobody its jobs. So
// we have Clang put its own command line into the IR, and take it out again.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CC_EXEC_RUNTIMEIR_H
#define COEXEC_CC_EXEC_RUNTIMEIR_H

#include "coexec/Support/System/Process.h"

namespace coexec {

/// What the compiler's own object tells.
struct RunTimeRival {
  std::string Gpu;
  std::string Version; ///< The line that names the compiler.
  std::string Instructions;
  bool HasDebugInfo = false;

  static llvm::Expected<RunTimeRival> read(llvm::StringRef Object);
};

struct RunTimeIr {
  /// For the driver, so that it writes what read() takes.
  static constexpr const char *Flags[] = {"-emit-llvm", "-Xclang",
                                          "-fembed-bitcode=marker"};

  std::string Bitcode;
  CommandLine Job; ///< The one that made the rival, without its output.
  /// Of the IR, apart from the names that comgr makes anew for each compile.
  std::string Digest;

  static llvm::Expected<RunTimeIr> read(llvm::StringRef Written);
};

} // namespace coexec

#endif // COEXEC_CC_EXEC_RUNTIMEIR_H
