//===- Rebuild.h - A kernel from a trace's own listing ----------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_TRACE_REBUILD_H
#define COEXEC_ANALYZE_TRACE_REBUILD_H

#include "coexec/Analyze/Trace/ThreadTrace.h"
#include "coexec/Code/Kernel.h"

namespace coexec {

/// A kernel, and what a trace measured of it.
struct MeasuredKernel {
  Kernel Code;
  std::vector<TraceCounts> Counts; ///< One for each instruction.
  const TracedKernel *Traced = nullptr;
  /// What a reader should know of where the code came from.
  std::vector<std::string> Notes;
};

/// An instruction's text without comments.
std::string plainInstruction(llvm::StringRef Text);

/// The address that \p Row jumps to, if it is a branch.
std::optional<uint64_t> branchTargetOf(const TraceRow &Row);

/// Assembles the rows of \p Traced. An instruction's offset is the one that it
/// has in the traced function.
llvm::Expected<MeasuredKernel> rebuildKernel(const TracedKernel &Traced,
                                             llvm::StringRef GpuName,
                                             llvm::StringRef ModelFile);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_REBUILD_H
