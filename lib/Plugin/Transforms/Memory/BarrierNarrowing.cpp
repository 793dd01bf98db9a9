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
// After one of those, or a write that no fence finishes, no barrier is narrowed
// at all: a call or assembly may even have put some waves a barrier behind.
//
// If a loop's last barrier is all that parts it from the epilogue's writes,
// only the last trip needs that one whole. The pipeliner can make use of that.
//
// A load of a read-only argument may cross any barrier and any store, in a
// kernel that has no such signals at all.
//
//===----------------------------------------------------------------------===//

#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Options/UnwrittenArguments.h"
#include "coexec/Plugin/Transforms/Memory/GroupUniformity.h"
#include "coexec/Plugin/Transforms/Memory/WorkgroupEvents.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {
namespace {

bool readsReadOnlyArgument(const MachineInstr &MI) {
  if (MI.mayStore() || !MI.hasOneMemOperand() ||
      !(is(MI, OpcodeTrait::Global) || is(MI, OpcodeTrait::Buffer)))
    return false;
  const MachineMemOperand &Read = *MI.memoperands().front();
  return Read.isInvariant() || readsUnwrittenArgument(Read);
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
    std::vector<int> OnEntry(MF.getNumBlockIDs(), whole());
    auto Blocks = to_vector(post_order(&MF));
    if (IsForward)
      std::reverse(Blocks.begin(), Blocks.end());
    for (bool Changed = true; std::exchange(Changed, false);) {
      for (MachineBasicBlock *MBB : Blocks) {
        const int Met = walk(*MBB, OnEntry[MBB->getNumber()], &Near);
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
    return walk(MBB, 0, nullptr) == whole();
  }

private:
  static constexpr int NeverParted = -1;

  int whole() const { return static_cast<int>(Parts.size()); }

  /// A narrow fence publishes no write. But before a write it is enough, since
  /// the verifier has loads finish at that barrier if they do in stock's code.
  bool serves(Event E, Event Part) const {
    if (E == Event::Barrier)
      return Part == Event::Signal || Part == Event::BarrierWait;
    return E == Part ||
           (E == Event::LdsFence && Part == Event::Release && !IsForward);
  }

  int walk(MachineBasicBlock &MBB, int Met,
           DenseSet<const MachineInstr *> *Found) const {
    const auto Step = [&](const MachineInstr &MI) {
      const Event E = eventOf(MI);
      if (Found && E != Event::None && Met != whole())
        Found->insert(&MI);
      if (IsForward && E > Event::Write)
        Met = NeverParted;
      else if (E >= Event::Write)
        Met = std::min(Met, 0);
      while (Met != NeverParted && Met != whole() && serves(E, Parts[Met]))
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
           UntilLastTrip.empty() && Assumed.empty();
  }

  std::optional<Violation> check(const Site &At) const override {
    return checkIsolation(At.MF,
                          {{from_range, Proved}, {from_range, ConstantLoads}});
  }

  void apply(const Site &) const override {
    for (MachineInstr *MI : concat<MachineInstr *const>(Proved, Promised))
      markLdsOnly(*MI);
    for (MachineInstr *MI : concat<MachineInstr *const>(ConstantLoads, Assumed))
      markConstant(*MI);
    for (MachineInstr *MI : UntilLastTrip)
      markLdsOnlyUntilLastTrip(*MI);
  }

  void describe(Remark &R) const override {
    ListSeparator Next("; ");
    if (!Proved.empty() || !Promised.empty())
      R << StringRef(Next) << "global loads may cross "
        << Field("Instructions", Proved.size())
        << " barrier, fence and wait instructions that no global write comes "
           "near";
    if (!Promised.empty())
      R << ", and " << Field("Promised", Promised.size())
        << " on the author's word";
    if (!UntilLastTrip.empty())
      R << StringRef(Next) << "a later trip's loads may pass "
        << Field("UntilLastTrip", UntilLastTrip.size())
        << " barrier, fence and wait instructions that only the last trip "
           "needs whole";
    if (!ConstantLoads.empty())
      R << StringRef(Next) << Field("ConstantLoads", ConstantLoads.size())
        << " loads of constant memory may cross any barrier or store";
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
    if (At.AssumesRestrict && !Communicates)
      Assumed = findLoadsThatLackRestrict(MF);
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
        else if (Repeats && !At.Asked.LdsOnlyBarriers)
          UntilLastTrip.push_back(&MI);
      }
    }
  }

  /// Takes all other workgroup barriers and fences, on the author's word.
  void takePromise(MachineFunction &MF) {
    for (MachineBasicBlock &MBB : MF)
      for (MachineInstr &MI : MBB)
        if (!Proved.contains(&MI) &&
            !is_contained({Event::None, Event::Wait, Event::Write,
                           Event::UnfencedWrite, Event::Message},
                          eventOf(MI)))
          Promised.push_back(&MI);
  }

  /// Both have barriers with their fences, and the first has waits too.
  SetVector<MachineInstr *> Proved;
  std::vector<MachineInstr *> Promised;
  std::vector<MachineInstr *> UntilLastTrip;
  std::vector<MachineInstr *> ConstantLoads;
  std::vector<MachineInstr *> Assumed; ///< To be constant, only for a remark.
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
