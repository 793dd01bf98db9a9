//===- Advice.h - What to do about each cause -------------------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_ADVICE_H
#define COEXEC_ANALYZE_ADVICE_H

#include "coexec/Analyze/Attribution.h"

namespace coexec {

struct CauseText {
  llvm::StringRef Key; ///< Part of the JSON format, so it cannot change.
  llvm::StringRef Label;
  llvm::StringRef Remedy;
};

const CauseText &textOf(Cause Why);

} // namespace coexec

#endif // COEXEC_ANALYZE_ADVICE_H
