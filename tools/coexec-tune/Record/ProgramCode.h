//===- ProgramCode.h - A code object that a program has loaded --*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_RECORD_PROGRAMCODE_H
#define COEXEC_TOOLS_TUNE_RECORD_PROGRAMCODE_H

#include "coexec/Model/Gpu.h"
#include "coexec/Object/Metadata.h"
#include "llvm/ADT/StringMap.h"
#include <memory>

namespace coexec::tune {

/// It never changes, so any number of threads may use it.
class ProgramCode {
public:
  /// Takes from \p Image, which may be a bundle, the code that HIP runs on a
  /// device with \p Target.
  static llvm::Expected<std::shared_ptr<const ProgramCode>>
  choose(llvm::StringRef Image, llvm::StringRef Target);

  /// Null if there is no such kernel.
  const KernelMetadata *findKernel(llvm::StringRef Symbol) const;
  llvm::StringRef codeOf(llvm::StringRef Symbol) const {
    return Functions.lookup(Symbol);
  }
  /// If it has none itself but makes a call, any function that is not a kernel
  /// counts as its callee.
  bool reachesMatrixWork(llvm::StringRef Symbol) const;

  struct Variable {
    std::string Symbol;
    bool IsVisible = false; ///< To the host.
    bool IsWritable = false;
  };

  std::string Bytes;
  std::vector<Variable> Variables;

private:
  llvm::Error index();

  const Gpu *Model = nullptr;
  llvm::StringMap<KernelMetadata> Kernels;
  llvm::StringMap<llvm::StringRef> Functions;
  bool HasMatrixCallee = false;
};

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_RECORD_PROGRAMCODE_H
