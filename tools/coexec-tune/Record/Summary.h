//===- Summary.h - What was and was not recorded ----------------*- C++ -*-===//
//
//   coexec-tune: recorded 3 shapes of 2 matrix kernels in 'rec' (1.2 GiB).
//     launches  shapes  kernel
//          960       2  attention<128> for gfx942
//           48       1  gemm for gfx942
//   Not recorded:
//     16 launches of gemm: it was captured into a graph, ...
//   To tune them: coexec-tune run BUILD-FOLDER rec
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TOOLS_TUNE_RECORD_SUMMARY_H
#define COEXEC_TOOLS_TUNE_RECORD_SUMMARY_H

#include "coexec/Tune/Recording/Recording.h"

namespace coexec::tune {

struct RecordTotals {
  std::string Folder;
  uint64_t StoredBytes = 0;
  uint64_t PlainLaunches = 0;    ///< Of kernels without matrix instructions.
  uint64_t UnwantedLaunches = 0; ///< Of those that --kernel leaves out.
  std::vector<std::string> KernelNames; ///< As --kernel gives them.
};

std::string summarise(const RecordingIndex &Index, const RecordTotals &Totals);

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_RECORD_SUMMARY_H
