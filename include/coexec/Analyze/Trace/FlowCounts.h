//===- FlowCounts.h - How often blocks and branches ran ---------*- C++ -*-===//
//
// A trace counts instructions, not jumps. But a block is entered and left as
// often as it runs, so one unknown edge of a block follows from the others.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_TRACE_FLOWCOUNTS_H
#define COEXEC_ANALYZE_TRACE_FLOWCOUNTS_H

#include "coexec/Analyze/Trace/Rebuild.h"
#include "coexec/Code/ControlFlow.h"
#include <map>

namespace coexec {

/// How likely each conditional branch was to jump, by the index of the
/// instruction. One is missing if it never ran, or the hits leave it open.
std::map<unsigned, double> measureOdds(const MeasuredKernel &M,
                                       const ControlFlow &Flow);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_FLOWCOUNTS_H
