//===- CodeObject.h - The kernels of one AMD GPU ELF file -------*- C++ -*-===//

#ifndef COEXEC_OBJECT_CODEOBJECT_H
#define COEXEC_OBJECT_CODEOBJECT_H

#include "coexec/Object/Input.h"

namespace coexec {

/// The GPU that the ELF header names, or null if there is no model of it.
llvm::Expected<const Gpu *> gpuOfCodeObject(llvm::StringRef Image);

/// Adds its functions to \p Kernels, or only those that matchesKernelName
/// accepts for \p Wanted, if that is not empty.
llvm::Error readCodeObject(llvm::StringRef Image, const Gpu &Model,
                           llvm::StringRef Wanted,
                           std::vector<Kernel> &Kernels);

} // namespace coexec

#endif // COEXEC_OBJECT_CODEOBJECT_H
