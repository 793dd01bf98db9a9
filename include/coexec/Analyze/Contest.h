//===- Contest.h - Our build, against another compiler's --------*- C++ -*-===//
//
// The scheduler's guard compares with our LLVM's stock code. The user's
// compiler may do better than that, so the launcher and the Triton package
// compare finished code objects too.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_CONTEST_H
#define COEXEC_ANALYZE_CONTEST_H

#include "coexec/Analyze/Report.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// Fails with the first fault for which the verifier rejects \p Ours.
llvm::Error checkVerified(const Kernel &Ours);

/// Fails, with the reason, unless \p Ours is verified, is worse than \p Theirs
/// in no way, and is clearly faster in some function. Returns the largest
/// modelled gain of any function.
llvm::Expected<double> compareBuilds(llvm::ArrayRef<KernelReport> Ours,
                                     llvm::ArrayRef<KernelReport> Theirs);

} // namespace coexec

#endif // COEXEC_ANALYZE_CONTEST_H
