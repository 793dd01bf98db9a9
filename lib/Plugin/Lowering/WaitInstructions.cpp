//===- WaitInstructions.cpp - From a count to a wait instruction ----------===//

#include "coexec/Plugin/Lowering/WaitInstructions.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// Where one kind of wait keeps its count.
struct Encoding {
  StringRef Opcode;
  unsigned Field = 0x3f;           ///< Its bits, which need not be adjacent.
  unsigned WaitsForNothing = 0x3f; ///< With every field at its largest.
};

Encoding encodingOf(const Gpu &G, Counter Named) {
  if (Named == Counter::VectorResults || Named == Counter::VectorSources)
    return {"S_WAITCNT_DEPCTR",
            Named == Counter::VectorResults ? 0xf000U : 0x001cU, 0xff9f};
  if (G.HasSplitWaits) {
    constexpr StringRef Opcodes[] = {
        "S_WAIT_LOADCNT",  "S_WAIT_STORECNT",  "S_WAIT_DSCNT", "S_WAIT_KMCNT",
        "S_WAIT_ASYNCCNT", "S_WAIT_TENSORCNT", "S_WAIT_XCNT"};
    return {Opcodes[indexOf(Named)]};
  }
  if (Named == Counter::Store)
    return {"S_WAITCNT_VSCNT"};
  if (G.HasGfx9WaitcntLayout)
    return {"S_WAITCNT", Named == Counter::Load ? 0xc00fU : 0x0f00U, 0xcf7f};
  return {"S_WAITCNT", Named == Counter::Load ? 0xfc00U : 0x03f0U, 0xfff7};
}

/// Spreads \p Count over the set bits of \p Field.
unsigned deposit(unsigned Count, unsigned Field) {
  unsigned Bits = 0;
  for (; Field != 0; Field &= Field - 1, Count >>= 1)
    Bits |= (Count & 1) << countr_zero(Field);
  return Bits;
}

} // namespace

void waitBefore(MachineBasicBlock &MBB, MachineBasicBlock::iterator Place,
                InstructionSet &Isa, Counter Named, unsigned Count) {
  const Encoding Form = encodingOf(Isa.gpu(), Named);
  MachineInstr *Wait = nullptr;
  for (MachineInstr &Before : reverse(make_range(MBB.begin(), Place))) {
    if (opcodeName(Before) == Form.Opcode)
      Wait = &Before;
    if (Wait || !(Before.isMetaInstruction() || is(Before, OpcodeTrait::Wait)))
      break;
  }
  if (!Wait) {
    const TargetInstrInfo &TII =
        *MBB.getParent()->getSubtarget().getInstrInfo();
    const MachineInstrBuilder New =
        BuildMI(MBB, Place, MBB.findDebugLoc(Place),
                TII.get(Isa.opcodeNamed(Form.Opcode)));
    if (Form.Opcode == "S_WAITCNT_VSCNT")
      New.addReg(Isa.registerNamed("SGPR_NULL"), RegState::Undef);
    Wait = New.addImm(Form.WaitsForNothing);
  }
  MachineOperand &Bits = Wait->getOperand(Wait->getNumExplicitOperands() - 1);
  Bits.setImm((Bits.getImm() & ~int64_t{Form.Field}) |
              std::min<int64_t>(Bits.getImm() & Form.Field,
                                deposit(Count, Form.Field)));
}

} // namespace coexec
