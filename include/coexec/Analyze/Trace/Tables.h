//===- Tables.h - A trace's sums, as CSV or JSON ----------------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_TRACE_TABLES_H
#define COEXEC_ANALYZE_TRACE_TABLES_H

#include "coexec/Analyze/Trace/ThreadTrace.h"

namespace coexec {

/// A row takes under 100 bytes, or about 1000 with a chain of inlined sources.
constexpr unsigned MaxTableMebibytes = 256;

/// The errors of these two do not name the file.
llvm::Expected<std::vector<TraceRow>> readStatsCsv(llvm::StringRef Path);
llvm::Expected<std::vector<TraceRow>> readCodeJson(llvm::StringRef Path);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_TABLES_H
