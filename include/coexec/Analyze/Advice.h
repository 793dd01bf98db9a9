//===- Advice.h - What to do about each cause -------------------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_ADVICE_H
#define COEXEC_ANALYZE_ADVICE_H

#include "coexec/Analyze/Report.h"

namespace coexec {

struct CauseText {
  llvm::StringRef Key; ///< Part of the JSON format, so it cannot change.
  llvm::StringRef Label;
  llvm::StringRef Remedy; ///< The one that fits any loop with matrix work.
  /// Empty if the same remedy fits a loop without it.
  llvm::StringRef RemedyWithoutMatrix = {};
};

const CauseText &textOf(Cause Why);

struct Advice {
  Cause Why = Cause::ScalarIssue;
  double Cycles = 0; ///< The most that it can win.
  std::string Text;
  const Listing *At = nullptr; ///< Where most is lost.
};

/// The few changes that would win most. Together they promise no more than lies
/// between the loop's cycles and its bound, so a loop at its bound gets none.
std::vector<Advice> adviseOn(const LoopReport &Loop);

/// If another order could win nothing worth having, says what is left to do.
/// Otherwise it is empty.
llvm::StringRef adviceAtBound(const LoopReport &Loop);

} // namespace coexec

#endif // COEXEC_ANALYZE_ADVICE_H
