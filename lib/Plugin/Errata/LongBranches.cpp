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
#include "llvm/CodeGen/BranchRelaxation.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

bool isCalleeSaved(MCRegister R, const MachineRegisterInfo &MRI) {
  for (const MCPhysReg *Saved = MRI.getCalleeSavedRegs(); *Saved; ++Saved)
    if (MRI.getTargetRegisterInfo()->regsOverlap(R, *Saved))
      return true;
  return false;
}

/// Two SGPRs that the function never names, so that no load fills them and no
/// replay needs them. LLVM keeps such a pair for long branches.
MCRegister findUnusedPair(const MachineFunction &MF, InstructionSet &Isa) {
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  // A callee's return address and stack pointer start at s30. A write of s102
  // has a hazard.
  const unsigned End = isKernel(MF) ? 102 : 30;
  for (unsigned First = 0; First < End; First += 2) {
    const MCRegister Pair =
        Isa.registerNamed(formatv("SGPR{0}_SGPR{1}", First, First + 1).str());
    if (!MRI.isPhysRegUsed(Pair, /*SkipRegMaskTest=*/true) &&
        !isCalleeSaved(Pair, MRI))
      return Pair;
  }
  return {};
}

SmallVector<MachineInstr *> findRelativeJumps(MachineFunction &MF) {
  SmallVector<MachineInstr *> Jumps;
  for (MachineInstr &MI : instructionsOf(MF))
    if (is(MI, OpcodeTrait::RelativeJump))
      Jumps.push_back(&MI);
  return Jumps;
}

void jumpThrough(MCRegister Address, MachineInstr &Jump, InstructionSet &Isa) {
  MachineFunction &MF = *Jump.getMF();
  const auto Add = [&](StringRef Opcode) {
    return BuildMI(*Jump.getParent(), Jump, Jump.getDebugLoc(),
                   Isa.opcodeNamed(Opcode));
  };
  Add(opcodes::GetProgramCounter)
      .addDef(Address)
      ->setPostInstrSymbol(MF, Jump.getPostInstrSymbol());
  Add(opcodes::ScalarAdd64)
      .addDef(Address)
      .addReg(Address)
      .add(Jump.getOperand(0));
  Add(opcodes::SetProgramCounter).addReg(Address);
  Jump.eraseFromParent();
}

} // namespace

void replaceRelativeJumps(MachineFunction &MF, RepairContext &Context) {
  SmallVector<MachineInstr *> Jumps = findRelativeJumps(MF);
  const MCRegister Address =
      Jumps.empty() ? MCRegister() : findUnusedPair(MF, Context.Isa);
  // Without a pair the jumps stay, and the verifier reports them.
  if (!Address)
    return;
  // The new form is longer, which may put other branches out of range.
  MachineFunctionAnalysisManager NoAnalyses;
  while (!Jumps.empty()) {
    for (MachineInstr *Jump : Jumps)
      jumpThrough(Address, *Jump, Context.Isa);
    BranchRelaxationPass().run(MF, NoAnalyses);
    Jumps = findRelativeJumps(MF);
  }
}

} // namespace coexec
