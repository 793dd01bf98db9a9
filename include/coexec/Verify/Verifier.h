//===- Verifier.h - Is this final code safe to run? -------------*- C++ -*-===//
//
// LLVM adds waits, padding and bank switches after we have chosen an order, and
// tight orders expose its faults. These rules read only the instructions that
// ship. Each holds on every path, whether or not a run could take it.
// docs/checking.md lists them, and what they leave out.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VERIFY_VERIFIER_H
#define COEXEC_VERIFY_VERIFIER_H

#include "coexec/Verify/FinalCode.h"
#include "coexec/Verify/Finding.h"
#include "llvm/ADT/BitVector.h"

namespace coexec::verify {

/// Applies all the rules below. Baseline.h has those that need stock's code.
std::vector<Finding> verify(const FinalCode &Code);

/// No register is read or overwritten while a load has yet to fill it.
void checkLoadResults(const FinalCode &Code, Findings &Found);

/// The waits that gfx12 leaves to software once a kernel asks it to: those of
/// expert mode, and those that keep an access replayable.
void checkSoftwareInterlocks(const FinalCode &Code, Findings &Found);

/// The instructions that some path runs in expert mode.
llvm::BitVector findExpertMode(const FinalCode &Code);

/// The instructions that some path runs with the queue of WMMAs turned on.
llvm::BitVector findMatrixQueueing(const FinalCode &Code);

/// Nothing comes too soon after a matrix instruction whose registers it uses.
void checkMatrixHazards(const FinalCode &Code, Findings &Found);

/// The same for all other pairs that must keep a distance.
void checkHazards(const FinalCode &Code, Findings &Found);

/// No single instruction has operands that the hardware mishandles.
void checkOperandChoices(const FinalCode &Code, Findings &Found);

/// Nothing that all lanes need comes before EXEC is restored at a join.
void checkJoins(const FinalCode &Code, Findings &Found);

/// Copies into LDS are awaited, and not too many tensor copies are in flight.
void checkCopies(const FinalCode &Code, Findings &Found);

/// On gfx1201, a write of an SGPR that the vector unit has read is waited for.
void checkSgprReadHazards(const FinalCode &Code, Findings &Found);

/// Each VGPR is named under its own bank, and no bank switch is dropped.
void checkBanks(const FinalCode &Code, Findings &Found);

/// A WMMA that announces reuse of an operand is followed by one that reuses it.
void checkOperandReuse(const FinalCode &Code, Findings &Found);

/// Disassembly gives only the low bits of each VGPR. This adds the banks that
/// are selected where it is used.
void applyBanks(FinalCode &Code);

} // namespace coexec::verify

#endif // COEXEC_VERIFY_VERIFIER_H
