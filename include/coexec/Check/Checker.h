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

struct StagedInstruction {
  const llvm::MachineInstr *MI = nullptr;
  int Stage = 0; ///< The trips for which it waits after its iteration starts.
};

class Checker {
public:
  Checker(const llvm::MachineFunction &MF, llvm::AAResults &AA, Overruled Hints)
      : AA(AA), Counted(findCountedQueues(MF)), Hints(Hints) {}

  /// Both lists are of one block, without debug instructions.
  std::optional<Violation> check(Instructions Before, Instructions After,
                                 IterationBoundary Boundary = {}) const;

  /// Whether the loop \p Before may become the software pipeline \p Kernel. The
  /// registers \p Renamed are left to the proof.
  std::optional<Violation>
  checkPipeline(Instructions Before, llvm::ArrayRef<StagedInstruction> Kernel,
                llvm::ArrayRef<llvm::Register> Renamed = {},
                IterationBoundary Boundary = {}) const;

  /// Whether a block may change from \p Before to \p After so that its accesses
  /// mean what they do in the order \p Accesses.
  std::optional<Violation> checkRestoring(Instructions Before,
                                          Instructions After,
                                          Instructions Accesses) const;

private:
  std::optional<Violation> checkEffects(Instructions Before, Instructions After,
                                        IterationBoundary Boundary) const;
  std::optional<Violation> checkEffects(const Reordering &R,
                                        IterationBoundary Boundary) const;

  llvm::AAResults &AA;
  CountedQueues Counted;
  Overruled Hints;
};

} // namespace coexec

#endif // COEXEC_CHECK_CHECKER_H
