//===- AsyncMarks.h - What a wait for an async mark will cost ---*- C++ -*-===//
//
// An author closes each group of copies into LDS with a mark, and later waits
// until only so many groups are unfinished. LLVM turns that into a count of
// instructions, after we have chosen an order:
//
//   buffer_load ... lds   (x2)
//   ASYNCMARK
//   buffer_load ... lds   (x2)
//   ASYNCMARK
//   WAIT_ASYNCMARK 1               s_waitcnt vmcnt(2)
//
// No global access crosses a mark, so the count is known beforehand.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_CONSTRAINTS_ASYNCMARKS_H
#define COEXEC_PLUGIN_CONSTRAINTS_ASYNCMARKS_H

#include "coexec/Plugin/Constraints/Constraints.h"

namespace coexec {

/// Gives each such wait in \p R the timing of the one that LLVM will emit.
void timeAsyncWaits(Region &R, Originals Source);

} // namespace coexec

#endif // COEXEC_PLUGIN_CONSTRAINTS_ASYNCMARKS_H
