//===- Ancestors.h - The programs that started this one ---------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_SYSTEM_ANCESTORS_H
#define COEXEC_SUPPORT_SYSTEM_ANCESTORS_H

#include "coexec/Support/System/Process.h"

namespace coexec {

struct CompilerCache {
  std::string Program;
  /// For sccache, which compiles in a server, these are the server's.
  CommandLine Command;

  bool isCcache() const;
};

/// The cache that started this process, directly or through others, and that
/// will store its output.
std::optional<CompilerCache> cacheInFront();

/// Whether Make or Ninja started this process, directly or through others.
bool isUnderBuildTool();

/// The command line of \p Process; empty if it cannot be read.
CommandLine commandLineOf(pid_t Process);

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_ANCESTORS_H
