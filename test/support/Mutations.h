//===- Mutations.h - Illegal changes for the checker to catch ---*- C++ -*-===//

#ifndef COEXEC_TEST_MUTATIONS_H
#define COEXEC_TEST_MUTATIONS_H

#include "coexec/Check/Checker.h"

namespace coexec::test {

/// Breaks the order of \p MF's blocks up to \p Rounds times in each way, and
/// prints "caught KIND" or "missed KIND" for each. Changes nothing.
void runMutations(llvm::MachineFunction &MF, const Checker &Judge,
                  unsigned Rounds, llvm::raw_ostream &OS);

} // namespace coexec::test

#endif // COEXEC_TEST_MUTATIONS_H
