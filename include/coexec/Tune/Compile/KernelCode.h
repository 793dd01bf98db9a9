//===- KernelCode.h - The code that a kernel is tuned on --------*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_KERNELCODE_H
#define COEXEC_TUNE_COMPILE_KERNELCODE_H

#include "coexec/Support/LaunchBound.h"
#include "coexec/Tune/Input/KernelChoice.h"
#include "llvm/ADT/StringRef.h"
#include <map>
#include <set>
#include <string>
#include <vector>

namespace coexec::tune {

/// The detail of stock's result for a kernel that opts out. No tuned file can
/// change it, so it has no other candidates.
constexpr llvm::StringRef OptsOut = "its source opts out";

struct KernelCode {
  std::vector<std::string> Digests; ///< Of its IR, one for each distinct form.
  /// COEXEC_OFF or an attribute gives it one of LLVM's strategies.
  bool OptsOut = false;
  /// These are of the first form.
  std::vector<std::string> Callees;
  LaunchBound Bound;
  bool MayUseDynamicLds = false;
  /// Whether its results may depend on the order in which its waves run.
  bool HasAtomics = false;
  /// The device variables that it uses, if their contents are set at run time.
  std::set<std::string> Variables;
  std::string Trips; ///< Those that its recorded arguments give, if any.

  bool operator==(const KernelCode &) const = default;
};

/// By symbol, without a unit's ID.
using KernelCodes = std::map<std::string, KernelCode>;

/// Adds nothing if only a newer LLVM can read the file.
void addKernelCodes(llvm::StringRef IrPath, KernelCodes &All,
                    const ChosenKernels &Recorded = {});

/// It is empty for a kernel that \p All lacks.
const KernelCode &codeOf(const KernelCodes &All, llvm::StringRef Symbol);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_KERNELCODE_H
