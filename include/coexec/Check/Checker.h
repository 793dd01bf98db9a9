//===- Checker.h - Does a new order mean the same? --------------*- C++ -*-===//
//
// A second opinion on every order. It sees only the instructions before and
// after, and uses neither the model nor the dependence graph, so that one
// mistake cannot fool both. docs/checking.md says what it does not prove.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CHECK_CHECKER_H
#define COEXEC_CHECK_CHECKER_H

#include "coexec/Check/Reordering.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

class Checker {
public:
  Checker(const llvm::MachineFunction &MF, llvm::AAResults &AA, Overruled Hints)
      : AA(AA), Counted(findCountedQueues(MF)), Hints(Hints) {}

  /// Both lists are of one block, without debug instructions.
  std::optional<Violation> check(Instructions Before, Instructions After,
                                 IterationBoundary Boundary = {}) const;

  /// Whether a loop's block may run \p Head, then decide on its branches, and
  /// run \p Tail in whichever block they lead to.
  std::optional<Violation> checkCut(Instructions Before, Instructions Head,
                                    Instructions Tail,
                                    IterationBoundary Boundary = {}) const;

  /// Whether \p Loads, which are some of a loop's \p Body, may run before the
  /// rest of an earlier trip. Their registers are not judged.
  std::optional<Violation> checkOvertaking(Instructions Body,
                                           Instructions Loads) const;

  /// Whether a block may change from \p Before to \p After so that its accesses
  /// mean what they do in the order \p Accesses.
  std::optional<Violation> checkRestoring(Instructions Before,
                                          Instructions After,
                                          Instructions Accesses) const;

private:
  std::optional<Violation> checkEffects(Instructions Before, Instructions After,
                                        IterationBoundary Boundary) const;

  llvm::AAResults &AA;
  CountedQueues Counted;
  Overruled Hints;
};

} // namespace coexec

#endif // COEXEC_CHECK_CHECKER_H
