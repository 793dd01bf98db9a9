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

bool declareClobbers(MachineFunction &MF, RepairContext &) {
  // Kernels leave M0 out of the clobbers on purpose, so it stays undeclared.
  const auto IsAllocatable = [&](const SpecialRegister &S) {
    return !MF.getRegInfo().isReserved(S.Register);
  };
  return changeEach(MF, [&](MachineInstr &MI) {
    return MI.isInlineAsm() && declareRegisters(MI, IsAllocatable);
  });
}

} // namespace coexec
