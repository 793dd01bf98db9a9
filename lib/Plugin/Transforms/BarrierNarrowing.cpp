//===- BarrierNarrowing.cpp - Barriers that guard only LDS ----------------===//
//
// A workgroup barrier orders global loads too, and on most GPUs its fence waits
// for them. That matters only if the workgroup writes global memory, and most
// kernels write nothing until their epilogue:
//
//   loop: global_load; barrier; ds_read; mfma      narrowed: no write is near
//   exit: barrier                                  stays whole
//         global_store
//
// A barrier need not hold loads back if
//  - all waves meet the same barriers in the same order,
//  - no wave can have written global memory before it, and
//  - none can afterwards, until a later barrier has ordered all loads.
// Whatever could pass a signal between waves counts as a write: an atomic or
// volatile access, even in LDS, and a fence that is not part of a barrier.
//
// A load of a read-only argument needs only the first two conditions, in a
// kernel that has no such signals at all.
//
//===----------------------------------------------------------------------===//

#include "coexec/Assembly/Statement.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Options/UnwrittenArguments.h"
#include "coexec/Plugin/Transforms/GroupUniformity.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

enum class Event : uint8_t {
  None,
  Wait,
  Acquire,
  Release,
  Signal,
  BarrierWait,
  Barrier,
  Write,
  Message, ///< Could tell another wave to go ahead, or be told so.
};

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
      return Event::None; // The author has narrowed it already.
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
  if (is(MI, Kind::Wait))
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
  return MI.mayStore() && !IsPrivate ? Event::Write : Event::None;
}

bool readsReadOnlyArgument(const MachineInstr &MI) {
  if (MI.mayStore() || !MI.hasOneMemOperand() ||
      !(is(MI, OpcodeTrait::Global) || is(MI, OpcodeTrait::Buffer)))
    return false;
  const MachineMemOperand &Read = *MI.memoperands().front();
  return Read.isInvariant() || readsUnwrittenArgument(Read);
}

/// The instructions of \p MBB, with the members of a bundle in its place.
auto unbundled(MachineBasicBlock &MBB) {
  return make_filter_range(
      MBB.instrs(), [](const MachineInstr &MI) { return !MI.isBundle(); });
}

/// How much of a full barrier lies between here and the next write. Going back
/// from the write, a full barrier is a wait, a signal and a release fence.
enum Separation : uint8_t { Nothing, WaitHalf, BothHalves, Complete };

Separation separationBefore(Event E, Separation After, bool NeedsFence) {
  if (E >= Event::Write)
    return Nothing;
  if ((E == Event::Barrier && After < BothHalves) ||
      (E == Event::Signal && After == WaitHalf))
    return NeedsFence ? BothHalves : Complete;
  if (E == Event::BarrierWait && After == Nothing)
    return WaitHalf;
  return E == Event::Release && After == BothHalves ? Complete : After;
}

/// The least over all paths, at the end of each block.
std::vector<Separation> findSeparations(MachineFunction &MF, bool NeedsFence) {
  std::vector<Separation> AtEnd(MF.getNumBlockIDs(), Complete);
  for (bool Changed = true; std::exchange(Changed, false);) {
    for (MachineBasicBlock *MBB : post_order(&MF)) {
      Separation Here = AtEnd[MBB->getNumber()];
      for (const MachineInstr &MI : reverse(unbundled(*MBB)))
        Here = separationBefore(eventOf(MI), Here, NeedsFence);
      for (const MachineBasicBlock *Before : MBB->predecessors()) {
        Changed |= Here < AtEnd[Before->getNumber()];
        AtEnd[Before->getNumber()] = std::min(AtEnd[Before->getNumber()], Here);
      }
    }
  }
  return AtEnd;
}

bool isWrite(const MachineInstr &MI) { return eventOf(MI) >= Event::Write; }

bool sendsMessages(MachineFunction &MF) {
  return any_of(MF, [](MachineBasicBlock &MBB) {
    return is_contained(map_range(unbundled(MBB), eventOf), Event::Message);
  });
}

class NarrowedBarriers final : public Change {
public:
  NarrowedBarriers(MachineFunction &MF, const Gpu &G, bool HasPromise) {
    if (isKernel(MF) && hasUniformBarriers(MF.getFunction()))
      prove(MF, G);
    if (HasPromise)
      takePromise(MF);
  }

  bool isEmpty() const {
    return Proved.empty() && Promised.empty() && ConstantLoads.empty();
  }

  std::optional<Violation> check(const Site &At) const override {
    return checkIsolation(At.MF,
                          {{from_range, Proved}, {from_range, ConstantLoads}});
  }

  void apply(const Site &) const override {
    for (MachineInstr *MI : concat<MachineInstr *const>(Proved, Promised))
      markLdsOnly(*MI);
    for (MachineInstr *MI : ConstantLoads)
      markConstant(*MI);
  }

  void describe(Remark &R) const override {
    R << "global loads may cross " << Field("Instructions", Proved.size())
      << " barrier, fence and wait instructions that no global write comes "
         "near";
    if (!Promised.empty())
      R << ", and " << Field("Promised", Promised.size())
        << " on the author's word";
    if (!ConstantLoads.empty())
      R << "; " << Field("ConstantLoads", ConstantLoads.size())
        << " loads of constant memory may cross any";
  }

private:
  void prove(MachineFunction &MF, const Gpu &G) {
    df_iterator_default_set<MachineBasicBlock *> AfterWrite;
    for (MachineBasicBlock &MBB : MF)
      if (any_of(unbundled(MBB), isWrite))
        for (MachineBasicBlock *Next : MBB.successors())
          for_each(depth_first_ext(Next, AfterWrite),
                   [](MachineBasicBlock *) {});

    const bool NeedsFence =
        !G.WorkgroupSharesCache ||
        compat::splitsWorkgroups(MF.getFunction(), MF.getSubtarget());
    const std::vector<Separation> AtEnd = findSeparations(MF, NeedsFence);
    const bool Communicates = sendsMessages(MF);
    for (MachineBasicBlock &MBB : MF) {
      if (AfterWrite.contains(&MBB))
        continue;
      size_t WritesAbove = count_if(unbundled(MBB), isWrite);
      Separation Here = AtEnd[MBB.getNumber()];
      for (MachineInstr &MI : reverse(unbundled(MBB))) {
        const Event E = eventOf(MI);
        if (WritesAbove == 0 && E != Event::None && Here == Complete)
          Proved.insert(&MI);
        if (WritesAbove == 0 && !Communicates && readsReadOnlyArgument(MI))
          ConstantLoads.push_back(&MI);
        WritesAbove -= E >= Event::Write ? 1 : 0;
        Here = separationBefore(E, Here, NeedsFence);
      }
    }
  }

  /// Takes all other workgroup barriers and fences, on the author's word.
  void takePromise(MachineFunction &MF) {
    for (MachineBasicBlock &MBB : MF)
      for (MachineInstr &MI : MBB)
        if (!Proved.contains(&MI) &&
            !is_contained(
                {Event::None, Event::Wait, Event::Write, Event::Message},
                eventOf(MI)))
          Promised.push_back(&MI);
  }

  /// Both have barriers with their fences, and the first has waits too.
  SetVector<MachineInstr *> Proved;
  std::vector<MachineInstr *> Promised;
  std::vector<MachineInstr *> ConstantLoads;
};

class BarrierNarrowing final : public Transform {
public:
  BarrierNarrowing()
      : Transform({.Name = "barrier-narrowing",
                   .Label = "narrowing barriers",
                   .RemarkName = "BarriersNarrowed"}) {}

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    auto Found = std::make_unique<NarrowedBarriers>(At.MF, At.Isa.gpu(),
                                                    At.Asked.LdsOnlyBarriers);
    return Found->isEmpty() ? nullptr : std::move(Found);
  }
};

} // namespace

const Transform &barrierNarrowing() {
  static const BarrierNarrowing Instance;
  return Instance;
}

} // namespace coexec
