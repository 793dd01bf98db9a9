//===- Guesses.h - Where a figure rests on a guess --------------*- C++ -*-===//
//
// Code shows neither its branches' odds nor all of its launch. A guess is worth
// a caveat only if another would change the figures, so each is tried.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_GUESSES_H
#define COEXEC_ANALYZE_GUESSES_H

#include "coexec/Judge/Contestant.h"

namespace coexec {

/// Empty unless other odds would clearly change the cycles that \p Path takes
/// for its matrix work. It is one of the paths of the function's timing, which
/// was made with the odds \p Given.
std::string describeGuessedOdds(const Contestant &Function,
                                const BranchOdds &Given, const HotPath &Path);

/// A caveat for the block size and for the LDS, where they are not known.
std::vector<std::string> describeGuessedLaunch(const Contestant &Function);

} // namespace coexec

#endif // COEXEC_ANALYZE_GUESSES_H
