//===- Outcomes.h - The judge's verdicts, as a report has them -*- C++ -*-===//

#ifndef COEXEC_COMPILE_OUTCOMES_H
#define COEXEC_COMPILE_OUTCOMES_H

#include "coexec/Compile/Intent.h"
#include "coexec/Compile/Report.h"

namespace coexec {

/// \p Kernel is one of \p Ours, and \p All has the verdict on each function.
KernelOutcome outcomeOf(const Contestant &Kernel, const JudgedObject &Ours,
                        const JudgedObject &Theirs, const ObjectVerdict &All,
                        const Intent &Asked);

/// Says of the whole file what the report's kernels say, each having been
/// chosen alone. It must have some.
void summariseKernels(CompileReport &Report);

/// What compile() would make of each kernel under the model, where the plugin
/// or the launcher has already built \p Ours from \p M. If a tuned file has
/// entries for some kernels, the others are left out.
llvm::Expected<std::vector<KernelOutcome>>
judgeKernels(llvm::Module &M, llvm::StringRef Ours, llvm::StringRef Rival);

} // namespace coexec

#endif // COEXEC_COMPILE_OUTCOMES_H
