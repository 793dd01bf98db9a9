//===- WorkgroupEvents.cpp - What other waves can notice ------------------===//

#include "coexec/Plugin/Transforms/Memory/WorkgroupEvents.h"
#include "coexec/Assembly/Statement.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

/// Whether a barrier is the nearest thing in \p Neighbours that a fence orders.
template <typename Range> bool leadsToBarrier(Range Neighbours) {
  for (const MachineInstr &MI : Neighbours) {
    if (is(MI, OpcodeTrait::Barrier))
      return true;
    if (MI.mayLoadOrStore() && !is(MI, Kind::Wait) &&
        !MI.isDereferenceableInvariantLoad())
      return false;
  }
  return false;
}

bool belongsToBarrier(const MachineInstr &Fence) {
  const MachineBasicBlock &MBB = *Fence.getParent();
  return leadsToBarrier(make_range(Fence.getIterator(), MBB.instr_end())) ||
         leadsToBarrier(
             make_range(Fence.getReverseIterator(), MBB.instr_rend()));
}

/// An access in assembly may be volatile. But a signal needs a store, or a load
/// of global memory that another workgroup writes.
Event eventOfStatement(const MachineInstr &Asm) {
  const auto Read = readStatement(Asm);
  Event Strongest = Read->isOpaque() ? Event::Message : Event::None;
  for (const ParsedInstruction &I : Read->Instructions) {
    const auto Is = [&](auto Wanted) { return I.Opcode.is(Wanted); };
    const bool Accesses = I.Desc->mayLoad() || I.Desc->mayStore();
    const bool Computes = !Accesses && !Is(OpcodeTrait::Barrier) &&
                          !Is(OpcodeTrait::SendsMessage) &&
                          (Is(OpcodeTrait::Scalar) || Is(OpcodeTrait::Vector));
    if (Is(Kind::Wait))
      Strongest = std::max(Strongest, Event::Wait);
    else if (!Computes && !Is(OpcodeTrait::LoadsIntoLds) &&
             !(Is(Kind::Lds) && !I.Desc->mayStore()))
      Strongest = Event::Message;
  }
  return Strongest;
}

bool callsPureFunction(const MachineInstr &Call) {
  const Function *Callee = calleeOf(Call);
  return Callee && Callee->doesNotAccessMemory() && Callee->hasNoSync();
}

} // namespace

Event eventOf(const MachineInstr &MI) {
  if (MI.isInlineAsm())
    return eventOfStatement(MI);
  if (MI.isCall(MachineInstr::IgnoreBundle))
    return callsPureFunction(MI) ? Event::None : Event::Message;
  if (MI.getMF()->getSubtarget().getInstrInfo()->isFrameInstr(MI))
    return Event::None;
  if (is(MI, OpcodeTrait::Fence)) {
    const auto Scope = static_cast<SyncScope::ID>(MI.getOperand(1).getImm());
    const LLVMContext &Context = MI.getMF()->getFunction().getContext();
    if (Context.getSyncScopeName(Scope) != "workgroup" || !belongsToBarrier(MI))
      return Event::Message;
    if (hasAuthorsAnnotation(MI))
      return synchronisesOnlyLds(MI) ? Event::LdsFence : Event::None;
    return isReleaseOrStronger(
               static_cast<AtomicOrdering>(MI.getOperand(0).getImm()))
               ? Event::Release
               : Event::Acquire;
  }
  if (is(MI, Kind::Barrier))
    return Event::Barrier;
  if (is(MI, OpcodeTrait::NumberedBarrierHalf)) {
    constexpr int16_t WholeWorkgroup = -1;
    if (static_cast<int16_t>(MI.getOperand(0).getImm()) != WholeWorkgroup)
      return Event::Message;
    return is(MI, OpcodeTrait::SignalsBarrier) ? Event::Signal
                                               : Event::BarrierWait;
  }
  if (is(MI, Kind::Wait) || is(MI, OpcodeTrait::AsyncMark) ||
      is(MI, OpcodeTrait::AsyncWait))
    return Event::Wait;
  if (MI.isMetaInstruction() || is(MI, Kind::Priority) ||
      is(MI, OpcodeTrait::EndsProgram) || MI.isBranch())
    return Event::None;
  // No other wave sees a hardware register. LLVM writes one in gfx1250's
  // prologue.
  if (is(MI, OpcodeTrait::SetsHardwareRegister))
    return Event::None;
  const bool IsOrdered =
      any_of(MI.memoperands(), [](const MachineMemOperand *Place) {
        return !Place->isUnordered() || Place->isAtomic();
      });
  if (MI.hasUnmodeledSideEffects() || IsOrdered || isReadModifyWrite(MI))
    return Event::Message;
  if (is(MI, Kind::Lds) || is(MI, OpcodeTrait::LoadsIntoLds))
    return Event::None;
  if (MI.mayLoad() && MI.memoperands_empty())
    return Event::Message; // It may be volatile.
  const bool IsPrivate =
      MI.hasOneMemOperand() &&
      MI.memoperands().front()->getAddrSpace() == AMDGPUAS::PRIVATE_ADDRESS;
  if (!MI.mayStore() || IsPrivate)
    return Event::None;
  return is(MI, Kind::Memory) && !is(MI, OpcodeTrait::CopiesLds)
             ? Event::Write
             : Event::UnfencedWrite;
}

} // namespace coexec
