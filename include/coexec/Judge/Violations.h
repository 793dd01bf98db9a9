//===- Violations.h - Which of two builds is less wrong ---------*- C++ -*-===//
//
// Two builds of a function have other registers and another order, so their
// violations are paired by kind: the rule, and the opcodes that break it. One
// that both have, as within an author's own assembly, then favours neither.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_JUDGE_VIOLATIONS_H
#define COEXEC_JUDGE_VIOLATIONS_H

#include "llvm/ADT/ArrayRef.h"
#include <string>
#include <vector>

namespace coexec {

struct Kernel;

/// What the verifier calls wrong. Its notes are not violations.
struct VerifierViolation {
  std::string Kind;
  uint64_t MissingWaitStates = 0;
  std::string Text; ///< A sentence that quotes the instructions.

  void fields(auto &&Field) {
    Field("kind", Kind);
    Field("missing_wait_states", MissingWaitStates);
    Field("text", Text);
  }
};

/// In layout order. Copies, as unrolling makes them, count once.
std::vector<VerifierViolation> findViolations(const Kernel &K);

/// One of \p Ours that is left over when each is paired with one of \p Theirs
/// that is of its kind and as bad. Null if there is none.
const VerifierViolation *findAdded(llvm::ArrayRef<VerifierViolation> Ours,
                                   llvm::ArrayRef<VerifierViolation> Theirs);

/// One of \p Theirs of a kind that \p Ours is free of, or null.
const VerifierViolation *findMended(llvm::ArrayRef<VerifierViolation> Ours,
                                    llvm::ArrayRef<VerifierViolation> Theirs);

} // namespace coexec

#endif // COEXEC_JUDGE_VIOLATIONS_H
