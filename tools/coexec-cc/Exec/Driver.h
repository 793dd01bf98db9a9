//===- Driver.h - The launcher in a Clang driver's place --------*- C++ -*-===//

#ifndef COEXEC_CC_EXEC_DRIVER_H
#define COEXEC_CC_EXEC_DRIVER_H

#include "coexec/Support/System/Process.h"

namespace coexec {

/// \p Arguments are those that follow AsDriverFlag. A cache in front knows
/// nothing of us, but for the key that --exec has given it.
int runAsDriver(const CommandLine &Flags, llvm::ArrayRef<std::string> Arguments,
                const std::string &Directory);

} // namespace coexec

#endif // COEXEC_CC_EXEC_DRIVER_H
