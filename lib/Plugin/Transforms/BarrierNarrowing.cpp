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
// A barrier need not hold loads back if all waves meet the same barriers in the
// same order, and a whole barrier parts it from every write, before and after.
// Whatever could pass a signal between waves counts as a write: an atomic or
// volatile access, even in LDS, and a fence that is not part of a barrier.
//
// If a loop's last barrier is all that parts it from the epilogue's writes,
// only the last trip needs that one whole. The pipeliner can make use of that.
//
// A load of a read-only argument may cross any barrier and any store, in a
// kernel that has no such signals at all.
//
//===----------------------------------------------------------------------===//

#include "coexec/Assembly/Statement.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Options/UnwrittenArguments.h"
#include "coexec/Plugin/Transforms/GroupUniformity.h"
#include "coexec/Plugin/Transforms/Transform.h"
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
  LdsFence, ///< Either of those, if the author has narrowed it.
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

/// Counts how much of a whole barrier lies between each place and the nearest
/// write, in one direction.
class Separations {
public:
  Separations(MachineFunction &MF, bool IsForward, bool NeedsFence)
      : IsForward(IsForward) {
    if (NeedsFence && IsForward)
      Parts.push_back(Event::Release);
    Parts.append({Event::Signal, Event::BarrierWait});
    if (!IsForward)
      std::swap(Parts[0], Parts[1]);
    if (NeedsFence)
      Parts.push_back(IsForward ? Event::Acquire : Event::Release);

    // The least over all paths, where the walk enters each block.
    std::vector<size_t> OnEntry(MF.getNumBlockIDs(), Parts.size());
    auto Blocks = to_vector(post_order(&MF));
    if (IsForward)
      std::reverse(Blocks.begin(), Blocks.end());
    for (bool Changed = true; std::exchange(Changed, false);) {
      for (MachineBasicBlock *MBB : Blocks) {
        const size_t Met = walk(*MBB, OnEntry[MBB->getNumber()], &Near);
        for (const MachineBasicBlock *Next :
             IsForward ? MBB->successors() : MBB->predecessors()) {
          Changed |= Met < OnEntry[Next->getNumber()];
          OnEntry[Next->getNumber()] =
              std::min(OnEntry[Next->getNumber()], Met);
        }
      }
    }
  }

  bool isNearWrite(const MachineInstr &MI) const { return Near.contains(&MI); }
  bool hasWholeBarrier(MachineBasicBlock &MBB) const {
    return walk(MBB, 0, nullptr) == Parts.size();
  }

private:
  /// A narrow fence publishes no write. But before a write it is enough, since
  /// the verifier has loads finish at that barrier if they do in stock's code.
  bool serves(Event E, Event Part) const {
    if (E == Event::Barrier)
      return Part == Event::Signal || Part == Event::BarrierWait;
    return E == Part ||
           (E == Event::LdsFence && Part == Event::Release && !IsForward);
  }

  size_t walk(MachineBasicBlock &MBB, size_t Met,
              DenseSet<const MachineInstr *> *Found) const {
    const auto Step = [&](const MachineInstr &MI) {
      const Event E = eventOf(MI);
      if (Found && E != Event::None && Met != Parts.size())
        Found->insert(&MI);
      Met = E >= Event::Write ? 0 : Met;
      while (Met != Parts.size() && serves(E, Parts[Met]))
        ++Met;
    };
    if (IsForward)
      for_each(unbundled(MBB), Step);
    else
      for_each(reverse(unbundled(MBB)), Step);
    return Met;
  }

  bool IsForward;
  SmallVector<Event, 4> Parts; ///< In the order in which a walk meets them.
  DenseSet<const MachineInstr *> Near;
};

bool isWrite(const MachineInstr &MI) { return eventOf(MI) >= Event::Write; }

bool sendsMessages(MachineFunction &MF) {
  return any_of(MF, [](MachineBasicBlock &MBB) {
    return is_contained(map_range(unbundled(MBB), eventOf), Event::Message);
  });
}

class NarrowedBarriers final : public Change {
public:
  explicit NarrowedBarriers(const Site &At) {
    if (isKernel(At.MF) && hasUniformBarriers(At.MF.getFunction()))
      prove(At);
    if (At.Asked.LdsOnlyBarriers)
      takePromise(At.MF);
  }

  bool isEmpty() const {
    return Proved.empty() && Promised.empty() && ConstantLoads.empty() &&
           UntilLastTrip.empty();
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
    for (MachineInstr *MI : UntilLastTrip)
      if (!isMarkedLdsOnly(*MI))
        markLdsOnlyUntilLastTrip(*MI);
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
  void prove(const Site &At) {
    MachineFunction &MF = At.MF;
    const bool NeedsFence =
        !At.Isa.gpu().WorkgroupSharesCache ||
        compat::splitsWorkgroups(MF.getFunction(), MF.getSubtarget());
    const Separations Since(MF, /*IsForward=*/true, NeedsFence);
    const Separations Until(MF, /*IsForward=*/false, NeedsFence);
    const bool Communicates = sendsMessages(MF);
    for (MachineBasicBlock &MBB : MF) {
      const MachineLoop *Loop = At.Facts.Loops.getLoopFor(&MBB);
      const bool Repeats = Loop && Loop->isInnermost() &&
                           Until.hasWholeBarrier(MBB) &&
                           none_of(Loop->blocks(), [](MachineBasicBlock *Part) {
                             return any_of(unbundled(*Part), isWrite);
                           });
      for (MachineInstr &MI : unbundled(MBB)) {
        if (!Communicates && readsReadOnlyArgument(MI))
          ConstantLoads.push_back(&MI);
        if (eventOf(MI) == Event::None || isWrite(MI) || Since.isNearWrite(MI))
          continue;
        if (!Until.isNearWrite(MI))
          Proved.insert(&MI);
        else if (Repeats)
          UntilLastTrip.push_back(&MI);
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
  std::vector<MachineInstr *> UntilLastTrip;
  std::vector<MachineInstr *> ConstantLoads;
};

class BarrierNarrowing final : public Transform {
public:
  BarrierNarrowing()
      : Transform({.Name = "barrier-narrowing",
                   .Label = "narrowing barriers",
                   .RemarkName = "BarriersNarrowed"}) {}

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    auto Found = std::make_unique<NarrowedBarriers>(At);
    return Found->isEmpty() ? nullptr : std::move(Found);
  }
};

} // namespace

const Transform &barrierNarrowing() {
  static const BarrierNarrowing Instance;
  return Instance;
}

} // namespace coexec
