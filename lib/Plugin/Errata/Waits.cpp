//===- Waits.cpp - Adds the waits that LLVM missed ------------------------===//

#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Errata/Scoreboard.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Translator.h"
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

Encoding encodingOf(const Gpu &G, unsigned Kind) {
  if (Kind == VectorResults || Kind == VectorSources)
    return {"S_WAITCNT_DEPCTR", Kind == VectorResults ? 0xf000U : 0x001cU,
            0xff9f};
  const auto Named = static_cast<Counter>(Kind);
  if (G.HasSplitWaits) {
    constexpr StringRef Opcodes[] = {
        "S_WAIT_LOADCNT",  "S_WAIT_STORECNT",  "S_WAIT_DSCNT", "S_WAIT_KMCNT",
        "S_WAIT_ASYNCCNT", "S_WAIT_TENSORCNT", "S_WAIT_XCNT"};
    return {Opcodes[Kind]};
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

/// Tightens a wait that is already there, since each takes an issue cycle.
void waitBefore(MachineBasicBlock &MBB, MachineBasicBlock::iterator Place,
                InstructionSet &Isa, unsigned Kind, unsigned Count) {
  const Encoding Form = encodingOf(Isa.gpu(), Kind);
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

/// LLVM 23 lets a branch stand in for s_wait_xcnt, and may then delete it if it
/// only skips inactive lanes.
bool drainTranslationsAtSkips(MachineFunction &MF, InstructionSet &Isa) {
  if (!compat::BranchesDrainTranslations || !Isa.gpu().HasAddressCounter)
    return false;
  bool Changed = false;
  for (MachineBasicBlock &MBB : MF) {
    const auto Branch = MBB.getFirstTerminator();
    if (Branch != MBB.end() && opcodeName(*Branch) == "S_CBRANCH_EXECZ") {
      waitBefore(MBB, Branch, Isa, indexOf(Counter::Address), 0);
      Changed = true;
    }
  }
  return Changed;
}

} // namespace

bool markFenceWaits(MachineFunction &MF, RepairContext &Context) {
  const MCInstrDesc &Marker =
      MF.getSubtarget().getInstrInfo()->get(TargetOpcode::KILL);
  Translator Translate(Context.Isa, MF);
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (is(MI, OpcodeTrait::SoftWait))
        Context.FenceWaits[BuildMI(MBB, MI, MI.getDebugLoc(), Marker)] =
            Translate.translate(MI).Op.Waits;
  return !Context.FenceWaits.empty();
}

bool repairWaits(MachineFunction &MF, RepairContext &Context) {
  const std::vector<MissingWait> Missing = findMissingWaits(MF, Context);
  for (const auto &[MBB, Before, Counts] : Missing) {
    MachineBasicBlock::iterator Place = MBB->end();
    if (Before)
      Place = Before->isTerminator() ? MBB->getFirstTerminator()
                                     : getBundleStart(Before->getIterator());
    for (const auto [Kind, Count] : enumerate(Counts))
      if (Count != Limits::None)
        waitBefore(*MBB, Place, Context.Isa, Kind, Count);
  }
  if (!Missing.empty())
    emitRemark(*Missing.front().Block, "WaitsAdded", [&](Remark &R) {
      R << "added or tightened waits in " << Field("Places", Missing.size())
        << " places, which LLVM missed or stock's code has";
    });

  const bool Marked = !Context.FenceWaits.empty();
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : make_early_inc_range(MBB))
      if (Context.FenceWaits.erase(&MI))
        MI.eraseFromParent();
  return drainTranslationsAtSkips(MF, Context.Isa) || Marked ||
         !Missing.empty();
}

} // namespace coexec
