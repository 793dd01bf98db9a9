//===- KernelName.h - The names that users give kernels ---------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_KERNELNAME_H
#define COEXEC_SUPPORT_KERNELNAME_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <map>
#include <vector>

namespace coexec {

/// Those of \p Symbols that a user who writes \p Name means, in their order.
/// Blanks do not count. The first of these kinds of name that fits any decides:
///
///   1. _ZN2ck4gemmIfEEvPT_, void ck::gemm<float>(float*) or ck::gemm<float>
///   2. gemm<float>, or a short name such as gemm#3f2a9c
///   3. ck::gemm or gemm, for every instance of the template
///   4. a pattern such as *gemm*
std::vector<std::string> findKernels(llvm::ArrayRef<std::string> Symbols,
                                     llvm::StringRef Name);

/// By symbol, a name of at most 40 characters for which findKernels gives that
/// symbol alone.
using ShortNames = std::map<std::string, std::string>;
ShortNames shortNamesOf(llvm::ArrayRef<std::string> Symbols);

/// Such as gemm<4>#3f2a9c, where the tag is the start of the symbol's digest.
/// Template arguments that would make it too long are left out.
std::string taggedName(llvm::StringRef Symbol, size_t Digits = 6);

/// The short names of the first few, for an error.
std::string listKernels(llvm::ArrayRef<std::string> Symbols);

/// Such as ck::gemm<float>. It stays the same when the parameters change.
std::string instanceNameOf(llvm::StringRef Symbol);

/// Without what Clang appends to a static kernel's symbol under -fgpu-rdc,
/// which differs from one build to the next.
llvm::StringRef withoutUnitId(llvm::StringRef Symbol);

} // namespace coexec

#endif // COEXEC_SUPPORT_KERNELNAME_H
