//===- PragmaMacros.h - The macros that pragmas depend on -------*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_PRAGMAMACROS_H
#define COEXEC_TUNE_COMPILE_PRAGMAMACROS_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace coexec::tune {

/// The preprocessor leaves "#pragma unroll COUNT" as it is, and the parser
/// expands COUNT. This takes the output of -E -dD, and keeps only those of its
/// definitions that a pragma can reach. The others include the compiler's
/// version, which does not belong in a key.
std::string keepMacrosOfPragmas(llvm::StringRef Preprocessed);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_PRAGMAMACROS_H
