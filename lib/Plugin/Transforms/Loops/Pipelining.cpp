//===- Pipelining.cpp - Software-pipelines a loop of one block ------------===//
//
// Tells the search what it needs to know of the loop, and has the schedule that
// it finds checked and expanded. ModuloSchedule.h has an example.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "coexec/Plugin/Transforms/Loops/Expander.h"
#include "coexec/Plugin/Transforms/Loops/SimpleLoop.h"
#include "coexec/Plugin/Transforms/Loops/TripCount.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "coexec/Schedule/Search/PipelineSearch.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// Whether the code, a profile or the author says that \p Loop runs fewer than
/// \p Trips times.
bool endsBefore(MachineBasicBlock &Loop, unsigned Trips,
                const Analyses &Facts) {
  return Loop.getSuccProbability(find(Loop.successors(), &exitOf(Loop))) >
             BranchProbability(1, Trips) ||
         findTripCount(*Facts.Loops.getLoopFor(&Loop), *Facts.Intervals,
                       Trips - 1);
}

void findRegisters(const Site &At, ArrayRef<MachineInstr *> Code,
                   LoopShape &Shape) {
  // It numbers the registers as the one did that made the loop's Region.
  Translator Numbering(At.Isa, At.MF);
  SetVector<MCRegister> Local;
  for (const MachineInstr *MI : Code.drop_back()) {
    Numbering.translate(*MI);
    for (const MachineOperand &MO : MI->all_defs())
      if (MO.getReg().isPhysical() &&
          !At.MF.getRegInfo().isReserved(MO.getReg()))
        Local.insert(MO.getReg());
  }
  Instruction Named;
  for (const MCRegister R : Local)
    At.Isa.addOperand(Named, R, Role::Write);
  for (const Operand &O : Named.Operands)
    Shape.Local.push_back(O.Registers);
  for (const Register R : variablesOf(Code))
    Shape.Variables.push_back(Numbering.rangeOf(R));
}

/// The constraints of two iterations in a row that lead from one to the other.
std::vector<Edge> findCarried(const Site &At, const RegionProblem &Problem,
                              ArrayRef<MachineInstr *> Body) {
  const NodeId Size = Body.size();
  // constrain() omits an edge that other edges imply. So each copy must get
  // exactly the loop's own edges, or a carried edge could go missing. We cannot
  // copy Problem.Code: its fences have waits that were added for timing, and
  // those would give extra edges.
  Region Twice = Problem.Builder.buildUnconstrained(*At.Where);
  const std::vector<Instruction> Once = std::move(Twice.Code);
  Twice.Code.assign(Once.begin(), Once.begin() + Size);
  append_range(Twice.Code, ArrayRef(Once).take_front(Size));
  Twice.Code.emplace_back();
  auto Source = to_vector<0>(concat<MachineInstr *const>(Body, Body));
  Source.push_back(nullptr);
  Problem.Builder.constrain(Twice, Source, {Size, At.Boundary.IsKnown});
  std::vector<Edge> Carried;
  for (const Edge &E : Twice.Constraints)
    if (E.From < Size && E.To >= Size)
      Carried.push_back({E.From, E.To - Size});
  return Carried;
}

/// Empty unless the site is a loop that can be pipelined, and is worth it.
std::optional<LoopShape> shapeOf(const Site &At, const RegionProblem &Problem) {
  if (!isSimpleLoop(*At.Where, At.Isa))
    return std::nullopt;
  MachineBasicBlock &Loop = *At.Where->Blocks.front();
  const Heuristics &Constants = At.Asked.Constants;
  const std::vector<MachineInstr *> Code = At.Where->instructions();
  const auto Body = ArrayRef(Code).take_while(
      [](const MachineInstr *MI) { return !MI->isTerminator(); });
  if (Body.size() > Constants.MaxRotatedSize ||
      endsBefore(Loop, Constants.TripsToRotate, At.Facts))
    return std::nullopt;
  LoopShape Shape{static_cast<NodeId>(Body.size())};
  findRegisters(At, Code, Shape);
  Shape.Carried = findCarried(At, Problem, Body);
  for (const auto [N, MI] : enumerate(Body))
    if (is(*MI, OpcodeTrait::Fence) && isMarkedLdsOnlyUntilLastTrip(*MI))
      Shape.LastFences.push_back(N);
  Shape.MayRotate = loopRotation().isAllowed(At.Asked);
  Shape.MayLoadAhead =
      Problem.Options.MayPipeline && softwarePipelining().isAllowed(At.Asked);
  if (Shape.MayLoadAhead &&
      !endsBefore(Loop, Constants.TripsToPipeline, At.Facts)) {
    Shape.MaxStages = Constants.MaxStages;
    Shape.MayAlternate = Body.size() <= Constants.MaxPipelinedSize;
  }
  return Shape;
}

class PipelinedLoop final : public Change {
public:
  explicit PipelinedLoop(const Decision &Choice)
      : Schedule{Choice.Nodes, Choice.Lead}, Renamings(Choice.Renamings),
        LoadsAhead(Choice.LoadsAhead) {}

  std::optional<Violation> check(const Site &Loop) const override {
    const std::vector<MachineInstr *> Code = Loop.Where->instructions();
    std::vector<StagedInstruction> Kernel;
    for (const NodeId N : ArrayRef(Schedule.Nodes).drop_back())
      Kernel.push_back({Code[N], Schedule.stageOf(N)});
    const std::vector<Register> Variables = variablesOf(Code);
    SmallVector<Register> Renamed;
    for (const Renaming &Each : Renamings)
      Renamed.push_back(Variables[Each.Of]);
    return Loop.Judge.checkPipeline(ArrayRef(Code).drop_back(), Kernel, Renamed,
                                    Loop.Boundary);
  }

  void apply(const Site &Loop) const override {
    const IsolationClaims Narrowed =
        expand(Loop.Where->instructions(), Schedule, Renamings, Loop.Facts);
    // The proof takes these marks on trust, and only now can they be confirmed.
    if (!Narrowed.LdsOnly.empty())
      if (const auto Found = checkIsolation(Loop.MF, Narrowed))
        fail(Loop.MF.getFunction(),
             "in a pipelined loop, " + Found->describe());
  }

  void describe(Remark &R) const override {
    if (LoadsAhead)
      R << ", with its loads software-pipelined in "
        << Field("Stages", Schedule.stages()) << " stages"
        << (any_of(Renamings, std::mem_fn(&Renaming::Alternates))
                ? ", with two sets of registers"
                : "");
    else
      R << ", rotated by " << Field("HeadSize", count(Schedule.Lead, 1))
        << " instructions";
  }

  bool mixesIterations() const override { return true; }
  bool peelsIterations() const override { return Schedule.stages() > 2; }

private:
  ModuloSchedule Schedule;
  std::vector<Renaming> Renamings;
  bool LoadsAhead;
};

/// One search chooses both a loop's rotation and how far its loads run ahead.
/// It runs as part of the first of the two transformations that is allowed.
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
    const std::optional<LoopShape> Shape = shapeOf(At, Problem);
    if (!Shape)
      return std::nullopt;
    RegionProposal Best{findSchedule(Problem.Code, *Shape, Problem.Options),
                        nullptr};
    if (Best.Choice.hasStages())
      Best.Edit = std::make_shared<PipelinedLoop>(Best.Choice);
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
