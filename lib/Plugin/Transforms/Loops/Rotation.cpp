//===- Rotation.cpp - Rotates a loop of one block -------------------------===//
//
// No order moves work across a back edge, so an iteration's barrier and first
// reads have no matrix work to hide under. We cut the body in two, and schedule
// one iteration's tail together with the next one's head:
//
//   loop:  head; tail; branch        becomes    entry: head; branch
//                                               loop:  tail; head; branch
//                                               exit:  tail
//
// The head computes the branch's condition. So every wave runs the same heads
// and tails in the same sequence as before, whatever the trip count.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Lowering/Reorder.h"
#include "coexec/Plugin/Transforms/Blocks.h"
#include "coexec/Plugin/Transforms/Loops/LoadPipelining.h"
#include "coexec/Plugin/Transforms/Loops/SimpleLoop.h"
#include "coexec/Plugin/Transforms/Loops/TripCount.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "coexec/Schedule/Search/RotationSearch.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

SmallVector<MachineInstr *, 0> arrange(ArrayRef<MachineInstr *> Code,
                                       ArrayRef<NodeId> Nodes) {
  return map_to_vector<0>(Nodes, [&](NodeId N) { return Code[N]; });
}

MachineBasicBlock &addCopy(MachineFunction::iterator Before,
                           MachineBasicBlock &Loop,
                           MachineBasicBlock::iterator Begin,
                           MachineBasicBlock::iterator End) {
  MachineFunction &MF = *Loop.getParent();
  MachineBasicBlock &Copy = *MF.CreateMachineBasicBlock(Loop.getBasicBlock());
  MF.insert(Before, &Copy);
  copyInstructions(Begin, End, Copy, Copy.end());
  // Tail merging would fold them back into the loop, and split the loop's
  // block.
  for (MachineInstr &MI : Copy.instrs())
    MI.setFlag(MachineInstr::NoMerge);
  return Copy;
}

void fallThroughOrJump(MachineBasicBlock &From, MachineBasicBlock &To) {
  const bool Jumps = !From.empty() && From.back().isUnconditionalBranch();
  if (!Jumps && !From.isLayoutSuccessor(&To))
    From.getParent()->getSubtarget().getInstrInfo()->insertUnconditionalBranch(
        From, &To, {});
}

/// Whether the code, a profile or the author says that \p Loop runs fewer than
/// \p Trips times.
bool endsBefore(MachineBasicBlock &Loop, unsigned Trips,
                const Analyses &Facts) {
  return Loop.getSuccProbability(find(Loop.successors(), &exitOf(Loop))) >
             BranchProbability(1, Trips) ||
         findTripCount(*Facts.Loops.getLoopFor(&Loop), *Facts.Intervals,
                       Trips - 1);
}

/// Empty unless the site is a loop that can be rotated, and is worth it.
std::optional<LoopShape> shapeOf(const Site &At, bool MayPipeline) {
  const MachineRegion &Where = *At.Where;
  InstructionSet &Isa = At.Isa;
  if (!isSimpleLoop(Where, Isa))
    return std::nullopt;
  MachineBasicBlock &Loop = *Where.Blocks.front();
  const Heuristics &Constants = At.Asked.Constants;
  if (endsBefore(Loop, Constants.TripsToRotate, At.Facts))
    return std::nullopt;
  const MachineRegisterInfo &MRI = Loop.getParent()->getRegInfo();
  LoopShape Shape;
  SetVector<MCRegister> Local;
  for (const MachineInstr &MI :
       instructionsWithoutDebug(Loop.begin(), Loop.end())) {
    Shape.FirstBranch += MI.isTerminator() ? 0 : 1;
    for (const MachineOperand &MO : MI.all_defs())
      if (MO.getReg().isPhysical() && !MRI.isReserved(MO.getReg()))
        Local.insert(MO.getReg());
  }
  if (Shape.FirstBranch > Constants.MaxRotatedSize)
    return std::nullopt;
  Instruction Named;
  for (const MCRegister R : Local)
    Isa.addOperand(Named, R, Role::Write);
  for (const Operand &O : Named.Operands)
    Shape.Local.push_back(O.Registers);
  Shape.MayRotate = loopRotation().isAllowed(At.Asked);
  if (MayPipeline && softwarePipelining().isAllowed(At.Asked) &&
      !endsBefore(Loop, Constants.TripsToPipeline, At.Facts))
    Shape.ForPipeline = registersForPipeline(Loop, At);
  return Shape;
}

/// \p Head and \p Tail hold all of \p Loop but its branches.
void rotate(MachineBasicBlock &Loop, ArrayRef<MachineInstr *> Head,
            ArrayRef<MachineInstr *> Tail, const Analyses &Facts) {
  SmallVector<MachineInstr *, 0> Flat(Head);
  append_range(Flat, Tail);
  append_range(Flat, make_pointer_range(Loop.terminators()));
  erase_if(Flat, std::mem_fn(&MachineInstr::isDebugInstr));
  reorder(Loop, Flat, Facts.Intervals);

  MachineBasicBlock &After = exitOf(Loop);
  const MachineBasicBlock::iterator Branches = Loop.getFirstTerminator();
  const MachineBasicBlock::iterator TailBegin = Tail.front();
  MachineBasicBlock &Exit =
      addCopy(std::next(Loop.getIterator()), Loop, TailBegin, Branches);
  Loop.ReplaceUsesOfBlockWith(&After, &Exit);
  Exit.addSuccessor(&After, BranchProbability::getOne());
  fallThroughOrJump(Exit, After);

  Loop.splice(Loop.begin(), &Loop, TailBegin, Branches);
  MachineBasicBlock &Entry =
      addCopy(Loop.getIterator(), Loop, Head.front(), Loop.end());
  for (MachineBasicBlock *From : to_vector(Loop.predecessors()))
    if (From != &Loop)
      From->ReplaceUsesOfBlockWith(&Loop, &Entry);
  for (auto To = Loop.succ_begin(); To != Loop.succ_end(); ++To)
    Entry.copySuccessor(&Loop, To);
  fallThroughOrJump(Entry, Exit);

  reanalyse(*Loop.getParent(), Facts);
  eraseDeadArithmetic(Exit, *Facts.Intervals);
}

class RotatedOrder final : public Change {
public:
  explicit RotatedOrder(const Decision &Choice)
      : At(Choice.Rotation), Nodes(Choice.Nodes) {}

  std::optional<Violation> check(const Site &Loop) const override {
    const std::vector<MachineInstr *> Code = Loop.Where->instructions();
    const Parts P = split(Code);
    if (auto Found = Loop.Judge.checkCut(ArrayRef(Code).drop_back(), P.Head,
                                         P.Tail, Loop.Boundary))
      return Found;
    const auto Unmixed =
        to_vector<0>(concat<MachineInstr *const>(P.Tail, P.Head, P.Branches));
    return Loop.Judge.check(Unmixed, P.Mixed,
                            {P.Tail.size(), Loop.Boundary.IsKnown});
  }

  void apply(const Site &Loop) const override {
    const Parts P = split(Loop.Where->instructions());
    MachineBasicBlock &Body = *Loop.Where->Blocks.front();
    rotate(Body, P.Head, P.Tail, Loop.Facts);
    reorder(Body, P.Mixed, Loop.Facts.Intervals);
  }

  void describe(Remark &R) const override {
    R << ", rotated by " << Field("HeadSize", At.Nodes.size() - At.HeadBegin)
      << " instructions";
  }

  bool mixesIterations() const override { return true; }

private:
  struct Parts {
    SmallVector<MachineInstr *, 0> Head;
    SmallVector<MachineInstr *, 0> Tail;
    SmallVector<MachineInstr *, 0> Branches;
    SmallVector<MachineInstr *, 0> Mixed; ///< All three, in the new order.
  };

  /// The head and the tail take the new order too, so that their copies need
  /// no more registers than the loop.
  Parts split(ArrayRef<MachineInstr *> Code) const {
    const auto Rotated = arrange(Code, At.Nodes);
    Parts P;
    for (const NodeId N : ArrayRef(Nodes).drop_back()) {
      MachineInstr *MI = P.Mixed.emplace_back(Rotated[N]);
      if (MI->isTerminator())
        P.Branches.push_back(MI);
      else
        (N < At.HeadBegin ? P.Tail : P.Head).push_back(MI);
    }
    return P;
  }

  Cut At;
  Order Nodes;
};

/// A new order, rotated or not, whose loads are then software-pipelined.
class PipelinedOrder final : public Change {
public:
  explicit PipelinedOrder(std::shared_ptr<const Change> NewOrder)
      : NewOrder(std::move(NewOrder)) {}

  std::optional<Violation> check(const Site &Loop) const override {
    return NewOrder->check(Loop);
  }

  void apply(const Site &Loop) const override {
    NewOrder->apply(Loop);
    pipelineLoads(*Loop.Where->Blocks.front(), Loop);
  }

  void describe(Remark &R) const override {
    NewOrder->describe(R);
    R << ", with its loads software-pipelined";
  }

  bool mixesIterations() const override { return true; }
  bool peelsIterations() const override { return true; }

private:
  std::shared_ptr<const Change> NewOrder;
};

/// One search chooses both a loop's rotation and its software pipeline. It runs
/// as part of the first of the two transformations that is allowed.
class OverlappedIterations final : public Transform {
public:
  using Transform::Transform;

  std::optional<RegionProposal>
  proposeForRegion(const Site &At,
                   const RegionProblem &Problem) const override {
    if ((this != &loopRotation() && loopRotation().isAllowed(At.Asked)) ||
        Problem.Code.Allocated ||
        Problem.Rank >= At.Asked.Constants.MaxRotations)
      return std::nullopt;
    const std::optional<LoopShape> Shape =
        shapeOf(At, Problem.Options.MayPipeline);
    if (!Shape)
      return std::nullopt;
    const std::vector<MachineInstr *> Code = At.Where->instructions();
    const auto Constrain = [&](Region &Rotated, const Cut &Tried) {
      Problem.Builder.constrain(Rotated, arrange(Code, Tried.Nodes),
                                {Tried.HeadBegin, At.Boundary.IsKnown});
    };
    RegionProposal Best{
        findOrderOrRotation(Problem.Code, *Shape, Constrain, Problem.Options),
        nullptr};
    if (Best.Choice.rotates())
      Best.Edit = std::make_shared<RotatedOrder>(Best.Choice);
    if (Best.Choice.LoadsAhead)
      Best.Edit = std::make_shared<PipelinedOrder>(
          Best.Edit ? Best.Edit : makeReordering(Best.Choice.Nodes));
    return Best;
  }
};

} // namespace

const Transform &loopRotation() {
  static const OverlappedIterations Instance(
      {.Name = "rotation", .Label = "rotating loops", .Droppable = true});
  return Instance;
}

const Transform &softwarePipelining() {
  static const OverlappedIterations Instance(
      {.Name = "software-pipelining",
       .Label = "software-pipelining loads",
       .Droppable = true});
  return Instance;
}

} // namespace coexec
