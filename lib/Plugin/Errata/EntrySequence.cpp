//===- EntrySequence.cpp - How a gfx1250 kernel must start ----------------===//
//
// A wave's first memory instruction must not be part of a clause, so each
// kernel starts with a harmless one:
//
//   s_mov_b64 s[64:65], 0
//   v_nop
//   global_prefetch_b8 v0, s[64:65] scope:SCOPE_SE
//
// No argument is preloaded that high, and a prefetch ignores a bad address.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {

bool addEntrySequence(MachineFunction &MF, RepairContext &Context) {
  InstructionSet &Isa = Context.Isa;
  if (!Isa.gpu().NeedsEntrySequence || !isKernel(MF))
    return false;
  MachineBasicBlock &Entry = MF.front();
  // LLVM 23 has an older form, global_wb and v_nop, which this one replaces.
  for (MachineInstr &MI : Entry) {
    MachineInstr *Next = MI.getNextNode();
    if (opcodeName(MI) == "GLOBAL_WB" && Next &&
        opcodeName(*Next) == "V_NOP_e32") {
      Next->eraseFromParent();
      MI.eraseFromParent();
      break;
    }
    if (!MI.isMetaInstruction() && !opcodeName(MI).starts_with("S_SETREG"))
      break;
  }
  const MachineBasicBlock::iterator First = Entry.begin();
  const auto Add = [&](StringRef Opcode) {
    return BuildMI(
        Entry, First, DebugLoc(),
        MF.getSubtarget().getInstrInfo()->get(Isa.opcodeNamed(Opcode)));
  };
  constexpr int64_t ShaderEngineScope = 8;
  const MCRegister Base = Isa.registerNamed("SGPR64_SGPR65");
  Add("S_MOV_B64").addDef(Base).addImm(0);
  Add("V_NOP_e32");
  Add("GLOBAL_PREFETCH_B8_SADDR")
      .addReg(Base)
      .addReg(Isa.registerNamed("VGPR0"), RegState::Undef)
      .addImm(0)
      .addImm(ShaderEngineScope);
  return true;
}

} // namespace coexec
