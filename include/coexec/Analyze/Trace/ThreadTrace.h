//===- ThreadTrace.h - What rocprofv3 measured on a GPU ---------*- C++ -*-===//
//
// `rocprofv3 --att` writes a folder for each dispatch, and a table beside it:
//
//   stats_ui_output_agent_1_dispatch_2.csv   sums for each instruction
//   ui_output_agent_1_dispatch_2/
//     code.json                              the same sums
//     filenames.json                         where and when each wave ran
//     se0_sm0_sl0_wv0.json                   each issue of one wave
//   1_gfx942_code_object_id_3.out            the code, named after its GPU
//
// Only the sums are required. Before ROCm 7 they lacked stall and idle time, so
// such a trace needs a wave file too. All times are in clocks.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_TRACE_THREADTRACE_H
#define COEXEC_ANALYZE_TRACE_THREADTRACE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <vector>

namespace coexec {

/// Sums over every traced issue of one instruction.
struct TraceCounts {
  uint64_t Hits = 0;
  /// Stall, and then the time to issue on CDNA or to execute elsewhere.
  uint64_t Latency = 0;
  uint64_t Stall = 0;
  /// From the end of all earlier instructions of the wave to its start.
  uint64_t Idle = 0;
  /// The issues that wave files show, and the sum of the clocks from the issue
  /// before each.
  uint64_t Stamps = 0;
  double StampedClocks = 0;
};

/// An instruction, or a comment that names the function that starts there.
struct TraceRow {
  uint64_t CodeObject = 0;
  uint64_t Address = 0;
  std::optional<uint64_t> Number; ///< What wave files call it.
  std::string Text;
  std::string Source;
  TraceCounts Counts;
  bool HasStalls = true; ///< Whether its table has Stall and Idle.

  bool isComment() const { return Text.starts_with(';'); }
};

struct TracedKernel {
  std::string Name; ///< Empty if the trace has no symbol for it.
  /// By address. Where a symbol states no size, as in assembly written by hand,
  /// the trace lists only the instructions that have hits.
  std::vector<TraceRow> Rows;
  /// On one SIMD, where the trace tells.
  std::optional<unsigned> Waves;
  std::optional<unsigned> WavesPerGroup;
  unsigned WaveFiles = 0; ///< Those that were read.
  /// If the stalls come from those, the share of the hits that are of
  /// instructions which they never show.
  std::optional<double> HitsWithoutStalls;
};

struct ThreadTrace {
  std::string Path;                  ///< The folder or the table that was read.
  std::vector<std::string> Files;    ///< All that belong to it.
  unsigned Generation = 0;           ///< 9 for gfx942; 0 if unknown.
  std::string GpuName;               ///< Empty if unknown.
  std::vector<TracedKernel> Kernels; ///< Each has a hit.
};

/// \p Path is a dispatch's folder, its table, or a folder that holds one.
llvm::Expected<ThreadTrace> readThreadTrace(llvm::StringRef Path);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_THREADTRACE_H
