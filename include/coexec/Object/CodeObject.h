//===- CodeObject.h - The kernels of one AMD GPU ELF file -------*- C++ -*-===//

#ifndef COEXEC_OBJECT_CODEOBJECT_H
#define COEXEC_OBJECT_CODEOBJECT_H

#include "coexec/Object/Input.h"
#include "coexec/Support/TargetId.h"

namespace coexec {

/// The GPU that the ELF header names, or null if there is no model of it.
llvm::Expected<const Gpu *> gpuOfCodeObject(llvm::StringRef Image);

/// The same with its settings. The processor is empty if we do not know it.
llvm::Expected<TargetId> targetOfCodeObject(llvm::StringRef Image);

/// Both point into the image.
struct FunctionBytes {
  llvm::StringRef Symbol;
  llvm::StringRef Code;
};

/// In the order of their addresses.
llvm::Expected<std::vector<FunctionBytes>> listFunctions(llvm::StringRef Image);

using NameFilter = llvm::function_ref<bool(llvm::StringRef Symbol)>;

/// Finding each instruction's source line takes about as long as decoding it.
enum class Placing : uint8_t { BySourceLine, ByOffset };

/// Adds its functions to \p Into, or only those that \p IsWanted accepts. They
/// go to \p OnKernel instead, if there is one.
llvm::Error readCodeObject(llvm::StringRef Image, const Gpu &Model,
                           KernelFile &Into, NameFilter IsWanted = nullptr,
                           KernelSink OnKernel = nullptr,
                           Placing Places = Placing::BySourceLine);

} // namespace coexec

#endif // COEXEC_OBJECT_CODEOBJECT_H
