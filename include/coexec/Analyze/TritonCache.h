//===- TritonCache.h - The launch that Triton stores ------------*- C++ -*-===//
//
// Triton's kernels have only dynamic LDS, so their code does not show its size.
// Its cache keeps NAME.json beside NAME.hsaco and NAME.amdgcn, and that does.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_TRITONCACHE_H
#define COEXEC_ANALYZE_TRITONCACHE_H

#include "coexec/Code/Kernel.h"

namespace coexec {

struct TritonLaunch {
  /// Empty unless such a file lies beside \p CodePath. Any other JSON is passed
  /// over, since the user has not named it.
  static std::optional<TritonLaunch> findBeside(llvm::StringRef CodePath);

  bool describes(const Kernel &K) const;

  std::string Path;
  std::string Name;
  std::string GpuName;
  unsigned DynamicLds = 0;
  unsigned BlockSize = 0;
};

} // namespace coexec

#endif // COEXEC_ANALYZE_TRITONCACHE_H
