//===- RunTime.h - Compiles that a program runs itself ----------*- C++ -*-===//

#ifndef COEXEC_CC_EXEC_RUNTIME_H
#define COEXEC_CC_EXEC_RUNTIME_H

#include "coexec/Support/System/Process.h"

namespace coexec {

/// Serves one compile of hipRTC's, for the library that has started us with
/// AtRunTimeFlag. Whatever fails, the program keeps the compiler's code.
int serveRunTimeCompile(const CommandLine &Flags, const std::string &Directory);

} // namespace coexec

#endif // COEXEC_CC_EXEC_RUNTIME_H
