//===- Marks.h - Kernels whose source chooses their strategy ----*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_MARKS_H
#define COEXEC_TUNE_COMPILE_MARKS_H

#include "llvm/ADT/StringRef.h"
#include <set>
#include <string>

namespace coexec::tune {

/// The detail of stock's result for such a kernel. No tuned file can change it,
/// so it has no other candidates.
constexpr llvm::StringRef OptsOut = "its source opts out";

/// The functions that COEXEC_OFF or an attribute gives one of LLVM's
/// strategies. Empty if only a newer LLVM can read the file.
std::set<std::string> findOptedOut(llvm::StringRef IrPath);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_MARKS_H
