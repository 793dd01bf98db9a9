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
// Only the choice of how faulting accesses are replayed comes earlier, since
// that has to hold for the first of them too.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"

using namespace llvm;

namespace coexec {

namespace {

bool setsReplayMode(const MachineInstr &MI) {
  constexpr int64_t Bit25OfMode = 1 | 25 << 6;
  return is(MI, OpcodeTrait::SetsHardwareRegister) &&
         MI.getOperand(0).isImm() && MI.getOperand(1).getImm() == Bit25OfMode;
}

/// The first instruction that does more than set up a mode, or \p Entry's end.
MachineBasicBlock::iterator skipModes(MachineBasicBlock &Entry) {
  return find_if(Entry, [](const MachineInstr &MI) {
    return !MI.isMetaInstruction() &&
           !is(MI, OpcodeTrait::SetsHardwareRegister);
  });
}

} // namespace

void addEntrySequence(MachineFunction &MF, RepairContext &Context) {
  InstructionSet &Isa = Context.Isa;
  if (!Isa.gpu().NeedsEntrySequence || !isKernel(MF))
    return;
  MachineBasicBlock &Entry = MF.front();
  // LLVM 23 has an older form, global_wb and v_nop, which this one replaces.
  if (const auto Old = skipModes(Entry);
      Old != Entry.end() && opcodeOf(*Old).name() == opcodes::WriteBack &&
      Old->getNextNode() && is(*Old->getNextNode(), OpcodeTrait::VectorNop))
    Entry.erase(Old, std::next(Old, 2));
  MachineBasicBlock::iterator First = Entry.begin();
  const auto End = skipModes(Entry);
  if (const auto Replay = std::find_if(First, End, setsReplayMode);
      Replay != End) {
    Entry.splice(First, &Entry, Replay);
    First = std::next(Replay);
  }
  const auto Add = [&](StringRef Opcode) {
    return BuildMI(Entry, First, DebugLoc(), Isa.opcodeNamed(Opcode));
  };
  constexpr int64_t ShaderEngineScope = 8;
  const MCRegister Base = Isa.registerNamed("SGPR64_SGPR65");
  Add(opcodes::ScalarMove64).addDef(Base).addImm(0);
  Add(opcodes::VectorNop);
  Add(opcodes::Prefetch)
      .addReg(Base)
      .addReg(Isa.registerNamed("VGPR0"), RegState::Undef)
      .addImm(0)
      .addImm(ShaderEngineScope);
}

} // namespace coexec
