//===- Clobbers.cpp - Adds the clobbers that a statement lacks ------------===//
//
// Most scalar arithmetic writes SCC, which authors forget to say. LLVM may then
// schedule the statement between a comparison and its branch.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {

void declareClobbers(MachineInstr &MI, InstructionSet &) {
  // Kernels leave M0 out of the clobbers on purpose, so it stays undeclared.
  if (MI.isInlineAsm())
    declareRegisters(MI, [&](const SpecialRegister &S) {
      return !MI.getMF()->getRegInfo().isReserved(S.Register);
    });
}

} // namespace coexec
