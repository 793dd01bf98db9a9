//===- Matching.h - Finds the code that a trace measured --------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_TRACE_MATCHING_H
#define COEXEC_ANALYZE_TRACE_MATCHING_H

#include "coexec/Analyze/Trace/Rebuild.h"
#include "coexec/Object/Input.h"

namespace coexec {

/// The kernels of \p Trace, from its own listing. The results of both functions
/// point into it.
llvm::Expected<std::vector<MeasuredKernel>>
kernelsOfTrace(const ThreadTrace &Trace, const InputOptions &Options);

/// The kernels of \p File that \p Trace measured.
llvm::Expected<std::vector<MeasuredKernel>>
kernelsInTrace(llvm::MemoryBufferRef File, const ThreadTrace &Trace,
               InputOptions Options);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_MATCHING_H
