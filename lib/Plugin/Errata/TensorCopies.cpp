//===- TensorCopies.cpp - Keeps gfx1250's tensor counter low --------------===//
//
// AMD has not said what goes wrong above the limit. So we do exactly as LLVM 24
// does, and do not count: a copy that can follow another gets a wait, unless a
// tight enough one is between them already.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"

using namespace llvm;

namespace coexec {
namespace {

bool copiesTensor(const MachineInstr &MI) {
  if (!MI.isInlineAsm())
    return is(MI, OpcodeTrait::Tensor);
  const StringRef Text = MI.getOperand(0).getSymbolName();
  return Text.contains_insensitive(opcodes::TensorLoad) ||
         Text.contains_insensitive(opcodes::TensorStore);
}

/// Whether some path reaches \p Copy from another copy, or from another
/// function, with no wait for \p Count or fewer on the way.
bool mayFollowCopy(const MachineInstr &Copy, int64_t Count) {
  bool Follows = false;
  const bool ReachesEntry = followPaths(
      &Copy, /*Forward=*/false, [&](const MachineInstr &MI, unsigned &) {
        Follows |= copiesTensor(MI) || MI.isCall();
        return !Follows &&
               !(opcodeOf(MI).name() == opcodes::WaitForTensorCopies &&
                 MI.getOperand(0).getImm() <= Count);
      });
  return Follows || (ReachesEntry && !isKernel(*Copy.getMF()));
}

} // namespace

void limitTensorCopies(MachineInstr &MI, InstructionSet &Isa) {
  const int Most = Isa.gpu().MaxTensorCopies;
  if (Most != 0 && copiesTensor(MI) && mayFollowCopy(MI, Most - 1))
    BuildMI(*MI.getParent(), MI, MI.getDebugLoc(),
            Isa.opcodeNamed(opcodes::WaitForTensorCopies))
        .addImm(Most - 1);
}

} // namespace coexec
