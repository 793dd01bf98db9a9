//===- KernelChoice.h - Which of a source's kernels to tune -----*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_KERNELCHOICE_H
#define COEXEC_TUNE_INPUT_KERNELCHOICE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <map>
#include <vector>

namespace coexec::tune {

/// Every name is as findKernels takes it.
struct KernelChoice {
  /// False only if the preprocessed source \p Text can have no wanted kernel,
  /// which saves compiling it.
  bool mayBeIn(llvm::StringRef Text) const;

  /// Those of a source's \p Symbols that the names select.
  std::vector<std::string> select(llvm::ArrayRef<std::string> Symbols) const;

  /// For each of \p Symbols, that of the last name in Lds that fits it, or else
  /// \p Default.
  std::map<std::string, uint64_t>
  dynamicLdsOf(llvm::ArrayRef<std::string> Symbols, uint64_t Default) const;

  std::vector<std::string> Names = {}; ///< If empty, all.
  std::vector<std::pair<std::string, uint64_t>> Lds = {};
  /// For a source that was found rather than named.
  bool NeedsMatrixWork = false;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_KERNELCHOICE_H
