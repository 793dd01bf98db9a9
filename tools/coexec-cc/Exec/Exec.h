//===- Exec.h - Any command, with us before its compilers -------*- C++ -*-===//
//
// The command gets libCoExecPreload.so, which finds its compiles, and other
// settings for each cache, so that none mixes our code with plain builds'.
// Nothing that it may remember names a temporary file.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CC_EXEC_EXEC_H
#define COEXEC_CC_EXEC_EXEC_H

#include "coexec/Support/System/Process.h"

namespace coexec {

/// Runs \p Command and prints the summary, and then ends as the command did.
int execWith(const CommandLine &Flags, const CommandLine &Command);

} // namespace coexec

#endif // COEXEC_CC_EXEC_EXEC_H
