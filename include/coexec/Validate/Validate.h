//===- Validate.h - Proves that two functions do the same ------*- C++ -*-===//
//
// The source and the target run side by side, on terms instead of numbers. The
// source goes first, as far as its next decision. Each effect of the target
// must then be one that the source has had, with the same operands in every
// active lane, and must pass none that it conflicts with. Both must come to
// decide on the same condition, and go on along each of its edges.
//
// docs/checking.md says what this proves, and what it trusts.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VALIDATE_VALIDATE_H
#define COEXEC_VALIDATE_VALIDATE_H

#include "coexec/Validate/Program.h"

namespace coexec::validate {

/// Why \p Target is not proven to do what \p Source does; empty if it is. That
/// may be a fault in the target, or a limit of the proof.
std::string validate(const Program &Source, const Program &Target,
                     llvm::AAResults &Aliases);

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_VALIDATE_H
