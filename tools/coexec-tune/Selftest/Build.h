//===- Build.h - From IR to a code object, with our programs ----*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_SELFTEST_BUILD_H
#define COEXEC_TOOLS_TUNE_SELFTEST_BUILD_H

#include "coexec/Code/Kernel.h"
#include "coexec/Support/System/Process.h"

namespace coexec::tune {

struct Build {
  std::string Image; ///< For HIP to load.
  std::vector<Kernel> Kernels;
};

/// Runs coexec-llc with \p Flags, and with our repairs. Fails unless the
/// verifier passes every kernel.
llvm::Expected<Build> buildVerified(llvm::StringRef Ir, const Gpu &G,
                                    const CommandLine &Flags = {});

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_SELFTEST_BUILD_H
