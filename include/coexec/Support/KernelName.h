//===- KernelName.h - Matches the names that users give kernels -*- C++ -*-===//

#ifndef COEXEC_SUPPORT_KERNELNAME_H
#define COEXEC_SUPPORT_KERNELNAME_H

#include "llvm/ADT/StringRef.h"

namespace coexec {

/// Whether a user who writes \p Name means the kernel \p Symbol. The return
/// type and the parameters may be left out, so all of these match the first:
///
///   _Z4gemmIfEvPT_
///   void gemm<float>(float*)
///   gemm<float>(float*)
///   gemm<float>
bool matchesKernelName(llvm::StringRef Symbol, llvm::StringRef Name);

} // namespace coexec

#endif // COEXEC_SUPPORT_KERNELNAME_H
