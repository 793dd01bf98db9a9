//===- Matching.h - Finds a recording's kernels in the sources --*- C++ -*-===//
//
// A kernel stands for a recorded one if its symbol and the layout of its
// parameters are the same. Its code may have been edited since, and the program
// may have been built in another way.
//
// Static kernels and templates can share a symbol, both in the sources and in
// the recording. The same machine code then decides. Copies with the same IR
// are tuned once, since one exported entry serves them all.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RUN_MATCHING_H
#define COEXEC_TUNE_RUN_MATCHING_H

#include "coexec/Tune/Run/Context.h"

namespace coexec::tune {

/// Fills each state's Recorded, from stock's results. It warns of whatever in
/// the recording will not be tuned or replayed.
void matchRecording(const RunContext &C,
                    llvm::MutableArrayRef<KernelState> All);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_MATCHING_H
