//===- Summary.h - What --exec says as it ends ------------------*- C++ -*-===//
//
// Each compile appends one line of JSON to a file, and --exec prints:
//
//   coexec-cc: in 9 compiles for a GPU, 2 kernels got CoExec's code. Modelled
//   gains:
//     1.52  attention (attention.hip for gfx950)
//     1.20  gemm<128>#3f2a9c (gemm.hip for gfx950)
//   Why the others did not:
//     scan (scan.hip for gfx950): ours is not clearly faster ...
//     6 compiles, such as fill.hip for gfx950: it has no matrix instructions
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CC_EXEC_SUMMARY_H
#define COEXEC_CC_EXEC_SUMMARY_H

#include "coexec/Compile/Report.h"

namespace coexec {

/// Has the processes that start from this one report to a file in \p Directory.
llvm::Error startSummary(llvm::StringRef Directory);

/// Whether a coexec-cc --exec is waiting for this process's reports.
bool isSummarised();

/// It does nothing if none is.
void addToSummary(llvm::StringRef Subject, const CompileReport &Report);

/// Unless \p IsWhole, it stays within some thirty lines.
void printSummary(llvm::StringRef Directory, bool IsWhole,
                  llvm::raw_ostream &OS);

} // namespace coexec

#endif // COEXEC_CC_EXEC_SUMMARY_H
