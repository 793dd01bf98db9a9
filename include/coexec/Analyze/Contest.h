//===- Contest.h - Our build, against another compiler's --------*- C++ -*-===//
//
// The scheduler's guard compares with our LLVM's stock code. The user's
// compiler may do better than that, so the launcher and the Triton package
// compare finished code objects too. Right comes before fast:
//
// 1. Ours loses if it has a violation that theirs lacks.
// 2. Ours wins if it mends one of theirs, whatever that costs.
// 3. Ours wins if it is worse in no way, and clearly faster in some function.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_CONTEST_H
#define COEXEC_ANALYZE_CONTEST_H

#include "coexec/Analyze/Report.h"

namespace coexec {

/// Whether our build may replace theirs. Not the plugin's Verdict, which is of
/// one function's plans.
struct BuildVerdict {
  std::string Objection = {}; ///< Empty if it may.
  double Gain = 1;            ///< The largest of any function, as modelled.
  std::string Mended = {};    ///< A violation that only theirs has.
  std::string Cost = {};      ///< How ours is worse, though it wins by mending.
  std::string Violation = {}; ///< One that the winner has.
};

/// How \p Ours is clearly slower at an occupancy that the launch may have,
/// other than the likeliest. It is empty too if their loops cannot be paired.
std::string findLossUnderOtherLaunch(const KernelReport &Ours,
                                     const KernelReport &Theirs);

/// The verdict where \p Objection rules ours out.
BuildVerdict keepTheirs(llvm::ArrayRef<KernelReport> Theirs,
                        std::string Objection);

/// By the first two rules alone, for where a measurement stands in for the
/// third.
BuildVerdict compareSafety(llvm::ArrayRef<KernelReport> Ours,
                           llvm::ArrayRef<KernelReport> Theirs);

BuildVerdict compareBuilds(llvm::ArrayRef<KernelReport> Ours,
                           llvm::ArrayRef<KernelReport> Theirs);

} // namespace coexec

#endif // COEXEC_ANALYZE_CONTEST_H
