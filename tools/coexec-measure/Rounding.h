//===- Rounding.h - Results that differ only in last bits -------*- C++ -*-===//
//
// Two builds may fuse other multiplications and additions, and float atomics
// add in any order. Nobody has stated a tolerance, so each type has its own. It
// is relative to an element's size plus its neighbours' median size, since a
// sum that cancels keeps the error of its terms.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MEASURE_ROUNDING_H
#define COEXEC_MEASURE_ROUNDING_H

#include "coexec/Tune/Input/Elements.h"

namespace coexec::measure {

/// \p Type is a float, and the two have the same size.
bool differsOnlyByRounding(tune::Element Type, llvm::StringRef Actual,
                           llvm::StringRef Reference);

} // namespace coexec::measure

#endif // COEXEC_MEASURE_ROUNDING_H
