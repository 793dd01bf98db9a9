//===- TracedReport.h - Models a kernel as it was traced --------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_TRACE_TRACEDREPORT_H
#define COEXEC_ANALYZE_TRACE_TRACEDREPORT_H

#include "coexec/Analyze/Report.h"
#include "coexec/Analyze/Trace/Rebuild.h"

namespace coexec {

/// Like analyse(), with what was measured beside it. The trace supplies the
/// waves, odds and trips that \p Options lacks.
KernelReport analyseAsTraced(const MeasuredKernel &M, llvm::StringRef TracePath,
                             ReportOptions Options);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_TRACEDREPORT_H
