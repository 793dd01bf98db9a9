//===- KernelCode.h - The code that a kernel is tuned on --------*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_KERNELCODE_H
#define COEXEC_TUNE_COMPILE_KERNELCODE_H

#include "llvm/ADT/StringRef.h"
#include <map>
#include <set>
#include <string>
#include <vector>

namespace coexec::tune {

struct KernelCode {
  std::vector<std::string> Digests; ///< Of its IR, one for each distinct form.
  std::set<std::string> Callees;
  bool HasOnlyStaticLds = false;

  bool operator==(const KernelCode &) const = default;
};

/// By symbol, without a unit's ID.
using KernelCodes = std::map<std::string, KernelCode>;

/// Adds nothing if only a newer LLVM can read the file.
void addKernelCodes(llvm::StringRef IrPath, KernelCodes &All);

/// It is empty for a kernel that \p All lacks.
const KernelCode &codeOf(const KernelCodes &All, llvm::StringRef Symbol);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_KERNELCODE_H
