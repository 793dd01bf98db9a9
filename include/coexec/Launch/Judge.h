//===- Judge.h - Our object file, against the compiler's own ----*- C++ -*-===//

#ifndef COEXEC_LAUNCH_JUDGE_H
#define COEXEC_LAUNCH_JUDGE_H

#include "coexec/Analyze/Contest.h"
#include "coexec/Support/System/Process.h"

namespace llvm {
class Module;
} // namespace llvm

namespace coexec::launch {

/// Only such an object file can gain, and is worth a second compile. It is
/// false for a GPU that has no model.
llvm::Expected<bool> hasMatrixWork(llvm::StringRef Object);

/// What the user's \p Settings and the code of \p M say of its launches.
StatedLaunch launchOf(const llvm::Module &M, const CommandLine &Settings);

/// Binds each function of \p M to the scratch and waves that it has in \p
/// Theirs, so that the scheduler retries where it would lose by them. A
/// limit that the user's \p Settings give prevails.
llvm::Error holdToLimitsOf(llvm::StringRef Theirs, const CommandLine &Settings,
                           llvm::Module &M);

/// Names a violation in \p Object; empty if it has none, or cannot be read.
std::string findViolation(llvm::StringRef Object);

/// The part of judging that no measurement can stand in for.
llvm::Expected<ObjectVerdict> judgeSafety(llvm::StringRef Ours,
                                          llvm::StringRef Theirs);

/// Both fail if the two cannot be compared.
llvm::Expected<ObjectVerdict> judge(llvm::StringRef Ours,
                                    llvm::StringRef Theirs,
                                    const StatedLaunch &Launched);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_JUDGE_H
