//===- ResultCache.h - Keeps the results of run-time compiles ---*- C++ -*-===//
//
// Each is one file, which appears whole or not at all, so processes need no
// lock. A cache that cannot be read or written only costs time.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CC_EXEC_RESULTCACHE_H
#define COEXEC_CC_EXEC_RESULTCACHE_H

#include "coexec/Compile/Report.h"

namespace coexec {

struct RunTimeResult {
  CompileReport Report;
  std::string Object = {}; ///< Empty if the compiler's stays.
};

std::optional<RunTimeResult> loadResult(llvm::StringRef Key);
void storeResult(llvm::StringRef Key, const RunTimeResult &Result);

} // namespace coexec

#endif // COEXEC_CC_EXEC_RESULTCACHE_H
