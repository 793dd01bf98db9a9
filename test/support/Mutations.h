//===- Mutations.h - Illegal changes for the checker to catch ---*- C++ -*-===//

#ifndef COEXEC_TEST_MUTATIONS_H
#define COEXEC_TEST_MUTATIONS_H

#include "coexec/Check/Checker.h"
#include "coexec/Model/Gpu.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"

namespace coexec::test {

inline void report(llvm::raw_ostream &OS, llvm::StringRef Kind,
                   const std::optional<Violation> &Found) {
  OS << (Found ? "caught " : "missed ") << Kind << '\n';
}

/// Breaks the order of \p MF's blocks up to \p Rounds times in each way, and
/// prints "caught KIND" or "missed KIND" for each. Changes nothing.
void runMutations(llvm::MachineFunction &MF, const Checker &Judge,
                  unsigned Rounds, llvm::raw_ostream &OS);

/// The same for the rules of the verifier that need the compiler's knowledge.
/// \p MF is final code, and serves as its own baseline.
void runFinalMutations(llvm::MachineFunction &MF, const Gpu &G,
                       llvm::AAResults &AA, unsigned Rounds,
                       llvm::raw_ostream &OS);

/// The same for a function whose branches are folded.
void runFoldMutations(llvm::MachineFunction &MF, const Checker &Judge,
                      llvm::raw_ostream &OS);

} // namespace coexec::test

#endif // COEXEC_TEST_MUTATIONS_H
