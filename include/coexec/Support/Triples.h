//===- Triples.h - How each release of LLVM names AMD's GPUs ----*- C++ -*-===//

#ifndef COEXEC_SUPPORT_TRIPLES_H
#define COEXEC_SUPPORT_TRIPLES_H

#include "llvm/ADT/StringExtras.h"

namespace coexec {

/// Whether \p Text starts with a triple for AMD's GPUs. Up to LLVM 23 that is
/// amdgcn-amd-amdhsa. LLVM 24 writes amdgpu-amd-amdhsa, or adds the GPU's
/// version as in amdgpu9.0a-amd-amdhsa, and an older llvm::Triple knows
/// neither.
inline bool isAmdGpuTriple(llvm::StringRef Text) {
  llvm::StringRef Arch = Text.split('-').first;
  return Arch == "amdgcn" || (Arch.consume_front("amdgpu") &&
                              (Arch.empty() || llvm::isDigit(Arch.front())));
}

} // namespace coexec

#endif // COEXEC_SUPPORT_TRIPLES_H
