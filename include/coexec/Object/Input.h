//===- Input.h - Reads whatever file holds the code -------------*- C++ -*-===//

#ifndef COEXEC_OBJECT_INPUT_H
#define COEXEC_OBJECT_INPUT_H

#include "coexec/Code/Kernel.h"
#include "coexec/Support/System/Files.h"

namespace coexec {

/// These are far above real kernels, and bound the time and memory that a wrong
/// or damaged file can take.
constexpr size_t MaxAssemblyBytes = size_t{64} << 20;
constexpr size_t MaxBinaryBytes = size_t{4} << 30;

struct InputOptions {
  /// A target ID. It picks from a bundle, or names the GPU of code that names
  /// none with a model.
  std::string GpuName;
  std::string KernelName; ///< As findKernels takes it; empty for all.
  std::string ModelFile;
};

/// Applies the limit for text or for a binary, whichever it starts as.
llvm::Expected<FileContents> openInput(llvm::StringRef Path);

/// Takes assembly, a disassembly listing or any container of code objects.
/// Fails unless there is a kernel to return. Only a process with one thread may
/// give it assembly.
llvm::Expected<KernelFile> readKernels(llvm::MemoryBufferRef File,
                                       const InputOptions &Options);

using KernelSink = llvm::function_ref<void(Kernel)>;

/// The same for a file whose kernels need not fit in memory together. Each goes
/// to \p OnKernel instead of into the result, after its code object has gone to
/// \p OnCodeObject. Those bytes last until the next call.
llvm::Expected<KernelFile>
readEachKernel(llvm::MemoryBufferRef File, const InputOptions &Options,
               KernelSink OnKernel,
               llvm::function_ref<void(llvm::StringRef Image)> OnCodeObject);

} // namespace coexec

#endif // COEXEC_OBJECT_INPUT_H
