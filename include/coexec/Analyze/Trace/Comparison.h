//===- Comparison.h - Sets a trace beside the model -------------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_TRACE_COMPARISON_H
#define COEXEC_ANALYZE_TRACE_COMPARISON_H

#include "coexec/Analyze/Report.h"
#include "coexec/Analyze/Trace/Rebuild.h"

namespace coexec {

/// Sets Loop.Measured, if the loop ran. \p Waves shared each SIMD.
void measureLoop(const MeasuredKernel &M, unsigned Waves, LoopReport &Loop);

/// Brings the modelled stalls in Loop.Measured up to date with Loop.Stalls.
void restateStalls(LoopReport &Loop);

/// Modelled over measured clocks, less 1. Within measured bounds it is 0.
double clockError(const LoopReport &Loop);

/// The differences between measured and modelled stalls, without their signs,
/// as a share of an iteration.
double stallError(const LoopReport &Loop);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_COMPARISON_H
