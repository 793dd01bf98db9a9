//===- WaveFile.h - Each issue of one traced wave ---------------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_TRACE_WAVEFILE_H
#define COEXEC_ANALYZE_TRACE_WAVEFILE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// Real ones reach some hundreds.
constexpr unsigned MaxWaveFileMebibytes = 2048;

struct WaveIssue {
  int64_t Arrived = 0; ///< When the wave first tried to issue it.
  int64_t Issued = 0;
  uint64_t Row = 0; ///< A TraceRow's Number.
};

/// Calls \p Listen for each issue, in order, until it has had \p Enough. The
/// error does not name the file.
llvm::Error readWaveFile(llvm::StringRef Path, size_t Enough,
                         llvm::function_ref<void(const WaveIssue &)> Listen);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_WAVEFILE_H
