//===- Confinement.h - Bounds work that we cannot meter ---------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_SYSTEM_CONFINEMENT_H
#define COEXEC_SUPPORT_SYSTEM_CONFINEMENT_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace coexec {

struct Allowance {
  uint64_t Mebibytes = 0; ///< On top of what the process has already.
  unsigned CpuSeconds = 0;
};

/// Returns what \p Task does, from a forked copy of this process that has no
/// standard streams. Fails if the copy overruns its allowance or crashes. The
/// process must have only one thread.
llvm::Expected<std::string> runConfined(Allowance Allowed,
                                        llvm::function_ref<std::string()> Task);

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_CONFINEMENT_H
