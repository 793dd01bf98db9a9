//===- Input.h - Reads whatever file holds the code -------------*- C++ -*-===//

#ifndef COEXEC_OBJECT_INPUT_H
#define COEXEC_OBJECT_INPUT_H

#include "coexec/Object/Kernel.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace coexec {

/// These are far above real kernels, and bound the time and memory that a wrong
/// or damaged file can take.
constexpr size_t MaxAssemblyBytes = size_t{64} << 20;
constexpr size_t MaxBinaryBytes = size_t{4} << 30;
constexpr size_t MaxKernelInstructions = 500000;

struct InputOptions {
  /// Names the GPU of a fragment, or picks one from a bundle.
  std::string GpuName;
  std::string KernelName; ///< As matchesKernelName takes it; empty for all.
  std::string ModelFile;
};

/// Takes assembly, a code object, an offload bundle or a host program.
llvm::Expected<std::vector<Kernel>> readKernels(llvm::MemoryBufferRef File,
                                                const InputOptions &Options);

} // namespace coexec

#endif // COEXEC_OBJECT_INPUT_H
