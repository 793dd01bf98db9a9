//===- Waves.h - What a trace tells of its waves ----------------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_TRACE_WAVES_H
#define COEXEC_ANALYZE_TRACE_WAVES_H

#include "coexec/Analyze/Trace/ThreadTrace.h"

namespace coexec {

/// Adds what filenames.json and the wave files among the trace's files tell:
/// the GPU's generation, the time stamps, and how waves shared a SIMD.
llvm::Error readWaves(ThreadTrace &Trace);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_WAVES_H
