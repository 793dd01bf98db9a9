//===- TensorCopies.cpp - Keeps gfx1250's tensor counter low --------------===//
//
// AMD has not said what goes wrong above the limit. So we do exactly as LLVM 24
// does, and do not count: a copy that can follow another gets a wait, unless a
// tight enough one is between them already.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/ADT/SmallPtrSet.h"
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
  using Place = MachineBasicBlock::const_instr_iterator;
  SmallVector<std::pair<const MachineBasicBlock *, Place>> Open{
      {Copy.getParent(), Copy.getIterator()}};
  SmallPtrSet<const MachineBasicBlock *, 8> Seen;
  while (!Open.empty()) {
    const auto [MBB, End] = Open.pop_back_val();
    const auto Before = reverse(make_range(MBB->instr_begin(), End));
    const auto Nearest = find_if(Before, [&](const MachineInstr &MI) {
      return copiesTensor(MI) || MI.isCall() ||
             (opcodeOf(MI).name() == opcodes::WaitForTensorCopies &&
              MI.getOperand(0).getImm() <= Count);
    });
    if (Nearest != Before.end()) {
      if (!is(*Nearest, Kind::Wait))
        return true;
      continue;
    }
    if (MBB->isEntryBlock() && !isKernel(*MBB->getParent()))
      return true;
    for (const MachineBasicBlock *Earlier : MBB->predecessors())
      if (Seen.insert(Earlier).second)
        Open.emplace_back(Earlier, Earlier->instr_end());
  }
  return false;
}

} // namespace

bool limitTensorCopies(MachineFunction &MF, RepairContext &Context) {
  const int Most = Context.Isa.gpu().MaxTensorCopies;
  if (Most == 0)
    return false;
  return changeEach(MF, [&](MachineInstr &MI) {
    if (!copiesTensor(MI) || !mayFollowCopy(MI, Most - 1))
      return false;
    BuildMI(*MI.getParent(), MI, MI.getDebugLoc(),
            Context.Isa.opcodeNamed(opcodes::WaitForTensorCopies))
        .addImm(Most - 1);
    return true;
  });
}

} // namespace coexec
