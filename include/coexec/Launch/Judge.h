//===- Judge.h - Our object file, against the compiler's own ----*- C++ -*-===//

#ifndef COEXEC_LAUNCH_JUDGE_H
#define COEXEC_LAUNCH_JUDGE_H

#include "llvm/Support/Error.h"

namespace coexec::launch {

/// Only such an object file can gain, and is worth a second compile. It is
/// false for a GPU that has no model.
llvm::Expected<bool> hasMatrixWork(llvm::StringRef Object);

/// Fails, with the reason, unless \p Ours may replace \p Theirs. Returns the
/// largest modelled gain of any function.
llvm::Expected<double> judge(llvm::StringRef Ours, llvm::StringRef Theirs);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_JUDGE_H
