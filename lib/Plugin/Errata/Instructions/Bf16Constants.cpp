//===- Bf16Constants.cpp - Gives bf16 arithmetic its inline constants -----===//
//
// LLVM 22 and 23 take the inline constant 0.5 for 0x00003f00. gfx1250 supplies
// the f32, 0x3f000000, whose halves are the other way round. So each selector
// of such a source is turned over. Where an instruction has no selector, or the
// f32 has a low half that is not zero, the constant goes through a register.
//
//===----------------------------------------------------------------------===//

#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Errata/Instructions/Selectors.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr int64_t InverseOfTwoPi = 0x3e22;

/// Integer constants are in the low half, as LLVM expects.
bool isFloatingConstant(int64_t Bits) {
  return is_contained<int64_t>({0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000,
                                0x4080, 0xc080, InverseOfTwoPi},
                               Bits);
}

/// LLVM widens an operand of 16 bits with zeros or with its sign.
bool isNarrowConstant(const MachineOperand &Value) {
  return Value.isImm() && isFloatingConstant(Value.getImm() & 0xffff);
}

/// A later LLVM selects the high half by itself.
bool llvmKnowsTheFault(const MCSubtargetInfo &STI) {
  return any_of(STI.getAllProcessorFeatures(), [](const auto &Feature) {
    return compat::nameOf(Feature) == "bf16-from-upper-fp32";
  });
}

void repairPacked(MachineInstr &MI, unsigned Sources, InstructionSet &Isa) {
  for (const unsigned Position : seq(Sources)) {
    const PackedSource Source(MI, Position);
    if (!Source.Value.isImm() || !isFloatingConstant(Source.Value.getImm()))
      continue;
    if (Source.Value.getImm() == InverseOfTwoPi && Source.has(OpSel | OpSelHi))
      moveToRegister(Source.Value, Isa.opcodeNamed(opcodes::VectorMove));
    else
      Source.toggle(OpSel | OpSelHi);
  }
}

/// Here op_sel_hi says that a source is a bf16. LLVM 23 gives op_sel to the
/// constants that it selects, but not to those that it folds in later.
void repairMixed(MachineInstr &MI) {
  for (const unsigned Position : seq(3U))
    if (const PackedSource Source(MI, Position);
        isNarrowConstant(Source.Value) && Source.has(OpSelHi) &&
        !Source.has(OpSel))
      Source.toggle(OpSel);
}

void repairSingleSource(MachineInstr &MI, InstructionSet &Isa) {
  // Only the long encoding has modifiers before the source.
  MachineOperand &Value =
      MI.getOperand(is(MI, OpcodeTrait::LongEncoding) ? 2 : 1);
  if (isNarrowConstant(Value))
    moveToRegister(Value, Isa.opcodeNamed(opcodes::ScalarMove));
}

} // namespace

void repairBf16Constants(MachineFunction &MF, RepairContext &Context) {
  if (!Context.Isa.gpu().HasF32ConstantsForBf16 ||
      llvmKnowsTheFault(MF.getSubtarget()))
    return;
  for (MachineInstr &MI : instructionsOf(MF)) {
    if (is(MI, OpcodeTrait::PackedBf16))
      repairPacked(MI, is(MI, OpcodeTrait::PackedFma) ? 3 : 2, Context.Isa);
    else if (is(MI, OpcodeTrait::MixedBf16))
      repairMixed(MI);
    else if (is(MI, OpcodeTrait::UnaryBf16))
      repairSingleSource(MI, Context.Isa);
  }
}

} // namespace coexec
