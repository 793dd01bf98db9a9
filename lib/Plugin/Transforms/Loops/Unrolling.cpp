//===- Unrolling.cpp - Unrolls the short inner loops of a nest ------------===//
//
// A nest's loads and barriers are in its outer loop, and its products in an
// inner one, so neither can hide under the other:
//
//   outer: load; barrier                     outer: load; barrier
//   inner: read; product  (2 trips)   gives         read; product
//          barrier                                  read; product
//                                                   barrier
//
// Once all of its inner loops are fully unrolled, the outer one is a region
// like any other. We unroll none unless that is the result.
//
//===----------------------------------------------------------------------===//

#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Options/LoopHints.h"
#include "coexec/Plugin/Transforms/Blocks.h"
#include "coexec/Plugin/Transforms/Loops/TripCount.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

struct ShortLoop {
  MachineBasicBlock *Body;
  unsigned Trips;
};

size_t sizeOf(const MachineBasicBlock &MBB) {
  return count_if(MBB.instrs(), std::not_fn(&MachineInstr::isDebugInstr));
}

bool canCopy(const MachineInstr &MI) {
  return !MI.isNotDuplicable() && !MI.isCall() && !MI.isPosition();
}

/// The inner loops of \p Outer, if they are all to be unrolled.
std::vector<ShortLoop> findShortLoops(const MachineLoop &Outer,
                                      const Site &At) {
  if (!holdsMatrixWork(Outer.getBlocks()))
    return {};
  std::vector<ShortLoop> Found;
  size_t Size =
      compat::sumOf(map_range(make_pointee_range(Outer.blocks()), sizeOf));
  for (const MachineLoop *Inner : Outer) {
    if (isShortLoop(Inner))
      continue;
    MachineBasicBlock &Body = *Inner->getHeader();
    if (Inner->getNumBlocks() != 1 || !Body.livein_empty() ||
        !all_of(Body, canCopy) ||
        (At.Hints == Overruled::Nothing &&
         forbidsUnrolling(Body.getBasicBlock())))
      return {};
    const auto Trips = findTripCount(*Inner, *At.Facts.Intervals,
                                     At.Asked.Constants.MaxUnrolledTrips);
    if (!Trips)
      return {};
    Size += (*Trips - 1) * sizeOf(Body);
    Found.push_back({&Body, *Trips});
  }
  return Size <= At.Asked.Constants.MaxUnrolledSize ? Found
                                                    : std::vector<ShortLoop>();
}

void unroll(const ShortLoop &Loop) {
  MachineBasicBlock &Body = *Loop.Body;
  const TargetInstrInfo &TII = *Body.getParent()->getSubtarget().getInstrInfo();
  TII.removeBranch(Body);
  Body.removeSuccessor(&Body, /*NormalizeSuccProbs=*/true);
  const auto Last = std::prev(Body.end());
  for (unsigned Trip = 1; Trip < Loop.Trips; ++Trip)
    copyInstructions(Body.begin(), std::next(Last), Body, Body.end());
  TII.insertUnconditionalBranch(Body, *Body.succ_begin(), {});

  // Nothing reads the comparisons that decided the branch any more.
  const TargetRegisterInfo *TRI =
      Body.getParent()->getSubtarget().getRegisterInfo();
  for (MachineInstr &MI : make_early_inc_range(Body))
    if (is(MI, OpcodeTrait::ScalarCompare) &&
        Body.computeRegisterLiveness(TRI, MI.getDesc().implicit_defs().front(),
                                     std::next(MachineBasicBlock::iterator(MI)),
                                     ~0U) == MachineBasicBlock::LQR_Dead)
      MI.eraseFromParent();
}

class UnrollLoops final : public Change {
public:
  explicit UnrollLoops(std::vector<ShortLoop> Found)
      : Loops(std::move(Found)) {}

  void apply(const Site &At) const override {
    SetVector<MachineBasicBlock *> Headers;
    for (const ShortLoop &Loop : Loops) {
      Headers.insert(
          At.Facts.Loops.getLoopFor(Loop.Body)->getParentLoop()->getHeader());
      unroll(Loop);
    }
    At.Facts.Dominators->recalculate(At.MF);
    At.Facts.Loops.calculate(*At.Facts.Dominators);
    for (const MachineBasicBlock *Header : Headers)
      straighten(*At.Facts.Loops.getLoopFor(Header));
    reanalyse(At.MF, At.Facts);
  }

  void describe(Remark &R) const override {
    R << "unrolled " << Field("Loops", Loops.size()) << " inner loops";
  }

  /// Alias analysis speaks of one trip: even of a store after the loop, it may
  /// only say that it misses the loads of the last.
  bool mixesIterations() const override { return true; }

private:
  std::vector<ShortLoop> Loops;
};

class InnerLoopUnrolling final : public Transform {
public:
  InnerLoopUnrolling()
      : Transform({.Name = "unrolling",
                   .Label = "unrolling inner loops",
                   .Droppable = true}) {}

  bool isHeldBackByHint(MachineFunction &MF, const LiveIntervals &LIS,
                        const Settings &Asked) const override {
    MachineDominatorTree Dominators(MF);
    const MachineLoopInfo Loops(Dominators);
    return any_of(Loops.getLoopsInPreorder(), [&](const MachineLoop *Loop) {
      return Loop->getNumBlocks() == 1 && !Loop->isOutermost() &&
             forbidsUnrolling(Loop->getHeader()->getBasicBlock()) &&
             holdsMatrixWork(Loop->getParentLoop()->getBlocks()) &&
             findTripCount(*Loop, LIS, Asked.Constants.MaxUnrolledTrips);
    });
  }

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    std::vector<ShortLoop> Found;
    for (const MachineLoop *Outer : At.Facts.Loops.getLoopsInPreorder())
      append_range(Found, findShortLoops(*Outer, At));
    return Found.empty() ? nullptr
                         : std::make_unique<UnrollLoops>(std::move(Found));
  }
};

} // namespace

const Transform &innerLoopUnrolling() {
  static const InnerLoopUnrolling Instance;
  return Instance;
}

} // namespace coexec
