//===- TraceFiles.h - A reader for each file of a trace ---------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_TRACE_TRACEFILES_H
#define COEXEC_ANALYZE_TRACE_TRACEFILES_H

#include "coexec/Analyze/Trace/ThreadTrace.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace coexec {

/// A row takes under 100 bytes, or about 1000 with a chain of inlined sources.
constexpr unsigned MaxTableMebibytes = 256;

/// The errors of these two do not name the file.
llvm::Expected<std::vector<TraceRow>> readStatsCsv(llvm::StringRef Path);
llvm::Expected<std::vector<TraceRow>> readCodeJson(llvm::StringRef Path);

/// Adds what filenames.json and the wave files among the trace's files tell:
/// the GPU's generation, the time stamps, how waves shared a SIMD, and any
/// stalls that its table lacks.
llvm::Error readWaves(ThreadTrace &Trace);

/// Real ones reach some hundreds.
constexpr unsigned MaxWaveFileMebibytes = 2048;

struct WaveIssue {
  int64_t Arrived = 0; ///< When the wave first tried to issue it.
  int64_t Issued = 0;
  int64_t Done = 0; ///< The end of what TraceCounts calls its latency.
  uint64_t Row = 0; ///< A TraceRow's Number.
};

/// Calls \p Listen for each issue, in order, until it has had \p Enough. The
/// error does not name the file.
llvm::Error readWaveFile(llvm::StringRef Path, size_t Enough,
                         llvm::function_ref<void(const WaveIssue &)> Listen);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_TRACEFILES_H
