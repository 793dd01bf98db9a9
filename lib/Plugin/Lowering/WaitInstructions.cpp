//===- WaitInstructions.cpp - From a count to a wait instruction ----------===//

#include "coexec/Plugin/Lowering/WaitInstructions.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"

using namespace llvm;

namespace coexec {
namespace {

/// The opcode that waits on \p Named, and its immediate that waits for nothing.
std::pair<StringRef, unsigned> idleWaitOn(const Gpu &G, Counter Named) {
  using namespace opcodes;
  constexpr StringRef Split[] = {WaitForLoads,       WaitForStores,
                                 WaitForLds,         WaitForScalarLoads,
                                 WaitForAsyncCopies, WaitForTensorCopies,
                                 WaitForAddresses};
  if (Named == Counter::VectorResults || Named == Counter::VectorSources)
    return {WaitForAlu, 0xff9f};
  if (G.HasSplitWaits)
    return {Split[indexOf(Named)], WaitCounts::MaxCount};
  if (Named == Counter::Store)
    return {WaitForGfx11Stores, WaitCounts::MaxCount};
  return {Wait, G.HasGfx9WaitcntLayout ? 0xcf7f : 0xfff7};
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
  const auto [Opcode, Idle] = idleWaitOn(Isa.gpu(), Named);
  MachineInstr *Wait = nullptr;
  for (MachineInstr &Before : reverse(make_range(MBB.begin(), Place))) {
    if (opcodeOf(Before).name() == Opcode)
      Wait = &Before;
    if (Wait || !(Before.isMetaInstruction() || is(Before, Kind::Wait)))
      break;
  }
  if (!Wait) {
    const MachineInstrBuilder New =
        BuildMI(MBB, Place, MBB.findDebugLoc(Place), Isa.opcodeNamed(Opcode));
    if (Opcode == opcodes::WaitForGfx11Stores)
      New.addReg(Isa.registerNamed("SGPR_NULL"), RegState::Undef);
    Wait = New.addImm(Idle);
  }
  // Before gfx12, scalar loads share the last field with LDS.
  const ArrayRef<WaitField> Fields = opcodeOf(*Wait)->Waits;
  const unsigned Field = bitsOf(
      Isa.gpu(), Fields.front().Of == Named ? Fields.front() : Fields.back());
  MachineOperand &Bits = Wait->getOperand(Wait->getNumExplicitOperands() - 1);
  Bits.setImm((Bits.getImm() & ~int64_t{Field}) |
              std::min<int64_t>(Bits.getImm() & Field, deposit(Count, Field)));
}

} // namespace coexec
