//===- LongBranches.cpp - Jumps far without s_add_pc_i64 ------------------===//
//
// LLVM 22 uses that instruction for a long branch, and gfx1250 mishandles it.
// The offset counts from the label after the jump, so it holds for both forms:
//
//         s_add_pc_i64 target-here             s_get_pc_i64 s[4:5]
//   here:                                here: s_add_nc_u64 s[4:5], s[4:5],
//                                                           target-here
//                                              s_set_pc_i64 s[4:5]
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// Two SGPRs that the function never names, so that no load fills them and no
/// replay needs them. LLVM keeps such a pair for long branches.
MCRegister findUnusedPair(const MachineFunction &MF, InstructionSet &Isa) {
  // A callee may overwrite only the first few. A write of s102 has a hazard.
  const unsigned End = isKernel(MF) ? 102 : 30;
  for (unsigned First = 0; First < End; First += 2) {
    const MCRegister Pair =
        Isa.registerNamed(formatv("SGPR{0}_SGPR{1}", First, First + 1).str());
    if (!MF.getRegInfo().isPhysRegUsed(Pair, /*SkipRegMaskTest=*/true))
      return Pair;
  }
  return {};
}

} // namespace

bool replaceRelativeJumps(MachineFunction &MF, RepairContext &Context) {
  SmallVector<MachineInstr *> Jumps;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (opcodeName(MI) == "S_ADD_PC_I64")
        Jumps.push_back(&MI);
  const MCRegister Address =
      Jumps.empty() ? MCRegister() : findUnusedPair(MF, Context.Isa);
  // Without a pair the jumps stay, and the verifier reports them.
  if (!Address)
    return false;
  for (MachineInstr *Jump : Jumps) {
    const auto Add = [&](StringRef Opcode) {
      return BuildMI(*Jump->getParent(), Jump, Jump->getDebugLoc(),
                     MF.getSubtarget().getInstrInfo()->get(
                         Context.Isa.opcodeNamed(Opcode)));
    };
    Add("S_GETPC_B64")
        .addDef(Address)
        ->setPostInstrSymbol(MF, Jump->getPostInstrSymbol());
    Add("S_ADD_U64").addDef(Address).addReg(Address).add(Jump->getOperand(0));
    Add("S_SETPC_B64").addReg(Address);
    Jump->eraseFromParent();
  }
  return true;
}

} // namespace coexec
