//===- Remarks.h - Tells which functions the plugin ran on ------*- C++ -*-===//
//
// LLVM takes an unknown strategy for its default, so a compile can succeed
// although the plugin never ran. The proof that it did is a remark in the
// compiler's optimisation record:
//
//   --- !Passed
//   Pass:     coexec
//   Name:     Verdict
//   Function: gemm
//
// Only these fields are read, so a remark's wording is free to change.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_COMPILE_REMARKS_H
#define COEXEC_TUNE_COMPILE_REMARKS_H

#include "coexec/Support/System/Process.h"
#include <set>

namespace coexec::tune {

/// Flags that make clang write the plugin's remarks to \p Path.
CommandLine clangRemarkFlags(const std::string &Path);

/// Flags for clang that make lld do so, where it generates the code.
CommandLine linkerRemarkFlags(const std::string &Path);

/// Options that make coexec-cc's back end do so.
CommandLine launcherRemarkFlags(const std::string &Path);

/// The symbols of the functions that the plugin scheduled, or saw and declined.
llvm::Expected<std::set<std::string>> readFunctionsSeen(llvm::StringRef Path);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_REMARKS_H
