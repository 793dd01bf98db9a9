//===- SignedZeros.cpp - A product of -0 stays -0 -------------------------===//
//
// LLVM 22 and 23 select a product that is rounded to 16 bits as a*b + 0, and
// -0 + 0 is +0. Only those patterns put an immediate there: a zero that the
// program adds is still in a register, until operands are folded.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Instructions/Selectors.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"

using namespace llvm;

namespace coexec {

void keepSignsOfZeros(MachineInstr &MI, InstructionSet &) {
  if (!is(MI, OpcodeTrait::MixedFma))
    return;
  const PackedSource Addend(MI, 2);
  if (Addend.Value.isImm() && Addend.Value.getImm() == 0 && !Addend.has(Negate))
    Addend.toggle(Negate);
}

} // namespace coexec
