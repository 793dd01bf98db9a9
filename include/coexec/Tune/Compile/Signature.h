//===- Signature.h - Fits arguments to a kernel -----------------*- C++ -*-===//
//
// A launch file lists scalars and pointers, and the code object's metadata
// lists parameters. A struct that is passed by value takes several arguments,
// aligned as in C. For kernel(struct { char; double *; int; }, short):
//
//   argument   i8  pointer  i32  u32  i16
//   offset     0   8        16   20   24
//
// The u32 fills the struct's tail padding. Without it, the i16 would be taken
// for a fourth member.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_COMPILE_SIGNATURE_H
#define COEXEC_TUNE_COMPILE_SIGNATURE_H

#include "coexec/Object/Metadata.h"
#include "coexec/Tune/Input/Dispatch.h"

namespace coexec::tune {

/// Completes \p Launch for \p Kernel, or says why it does not fit.
llvm::Expected<Dispatch> bindArguments(const KernelMetadata &Kernel,
                                       Dispatch Launch);

constexpr llvm::StringLiteral DefinesNoKernel = "it defines no kernel";

/// Every kernel of a code object. Fails with DefinesNoKernel if there is none.
llvm::Expected<std::vector<KernelMetadata>>
readSignatures(llvm::StringRef Image);

/// Fails unless \p Name, as findKernels takes it, names exactly one
/// kernel.
llvm::Expected<KernelMetadata> findSignature(llvm::StringRef Image,
                                             llvm::StringRef Name);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_SIGNATURE_H
