//===- Expander.cpp - Writes the code of a modulo schedule ----------------===//

#include "coexec/Plugin/Transforms/Loops/Expander.h"
#include "coexec/Plugin/Lowering/DebugValues.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Reorder.h"
#include "coexec/Plugin/Transforms/Blocks.h"
#include "coexec/Plugin/Transforms/Loops/SimpleLoop.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include <map>

using namespace llvm;

namespace coexec {
namespace {

/// The stages that one block runs.
struct Window {
  int First = 0;
  int Last = 0;
  /// Whether the iteration in stage First is an odd one, if registers
  /// alternate.
  bool IsOdd = false;

  auto operator<=>(const Window &) const = default;
};

/// A write of some lanes must be marked undef exactly if no other lane holds a
/// value across it. None is marked yet.
void markUndefinedLanes(ArrayRef<MachineBasicBlock *> Blocks,
                        LiveIntervals &LIS) {
  SetVector<Register> Changed;
  for (MachineBasicBlock *MBB : Blocks) {
    for (MachineInstr &MI : *MBB) {
      for (MachineOperand &MO : MI.all_defs()) {
        if (MO.getSubReg() == 0)
          continue;
        const SlotIndex Slot = LIS.getInstructionIndex(MI);
        const auto PassesThrough = [&](const LiveRange &Part) {
          const LiveQueryResult Live = Part.Query(Slot);
          return Live.valueIn() && Live.valueIn() == Live.valueOut();
        };
        MO.setIsUndef(
            none_of(LIS.getInterval(MO.getReg()).subranges(), PassesThrough));
        Changed.insert(MO.getReg());
      }
    }
  }
  for (const Register R : Changed)
    recomputeInterval(R, LIS);
}

class Expander {
public:
  Expander(ArrayRef<MachineInstr *> Code, const ModuloSchedule &Schedule,
           const Analyses &Facts)
      : Code(Code), Schedule(Schedule), Facts(Facts),
        Loop(*Code.front()->getParent()), After(exitOf(Loop)),
        MF(*Loop.getParent()), TII(*MF.getSubtarget().getInstrInfo()),
        LastStage(Schedule.stages() - 1),
        StayOdds(Loop.getSuccProbability(find(Loop.successors(), &Loop))),
        Preheader(addPreheader(Loop)) {}

  IsolationClaims run(ArrayRef<Renaming> Renamings) {
    const std::vector<Register> Variables = variablesOf(Code);
    SmallVector<MachineInstr *, 0> Kernel;
    for (const NodeId N : ArrayRef(Schedule.Nodes).drop_back()) {
      Kernel.push_back(Code[N]);
      Stages[Code[N]] = Schedule.stageOf(N);
    }
    permuteWithDebugValues(Loop, Kernel);
    makeBranchesExplicit(Loop);
    defineOnEntry(Variables, Renamings);
    for (const Renaming &Each : Renamings) {
      dropDebugValues(Loop, Variables[Each.Of]);
      if (Each.Alternates)
        alternate(Variables[Each.Of], Each);
      else
        relay(Variables[Each.Of], Each);
    }
    const MachineFunction::iterator End = std::next(Loop.getIterator());
    writeBlocks(End);
    const auto Written = to_vector(make_pointer_range(
        make_range(std::next(Preheader.getIterator()), End)));
    reanalyse(MF, Facts);
    markUndefinedLanes(Written, *Facts.Intervals);
    // The spiller would turn a dead copy into a reload that lacks its dead
    // flag.
    for (MachineBasicBlock *MBB : reverse(Written))
      eraseDeadArithmetic(*MBB, *Facts.Intervals);
    eraseDeadArithmetic(Preheader, *Facts.Intervals);
    return std::move(Narrowed);
  }

private:
  void define(Register R, unsigned Part = 0, bool IsFirstPart = false) {
    BuildMI(Preheader, Preheader.getFirstTerminator(), {},
            TII.get(TargetOpcode::IMPLICIT_DEF))
        .addDef(R, getUndefRegState(IsFirstPart), Part);
  }

  /// Which lanes hold a value at a write depends on the block. So each partial
  /// write starts out keeping the other lanes, and needs some value to keep.
  void defineOnEntry(ArrayRef<Register> Variables,
                     ArrayRef<Renaming> Renamings) {
    const LiveIntervals &LIS = *Facts.Intervals;
    const auto IsLiveIn = [&](Register R) {
      return LIS.isLiveInToMBB(LIS.getInterval(R), &Loop);
    };
    MapVector<Register, SmallSetVector<unsigned, 4>> Parts;
    for (MachineInstr &MI : Loop) {
      for (MachineOperand &MO : MI.all_defs()) {
        if (MO.getSubReg() == 0)
          continue;
        MO.setIsUndef(false);
        if (!IsLiveIn(MO.getReg()))
          Parts[MO.getReg()].insert(MO.getSubReg());
      }
    }
    for (const Renaming &Each : Renamings) {
      if (const Register R = Variables[Each.Of]; !IsLiveIn(R)) {
        Parts[R].clear();
        define(R);
      }
    }
    for (const auto &[R, Own] : Parts)
      for (const unsigned Part : Own)
        define(R, Part, Part == Own.front());
  }

  Register addRegisterLike(Register R) {
    const Register New = MF.getRegInfo().cloneVirtualRegister(R);
    define(New);
    return New;
  }

  void copy(MachineBasicBlock &MBB, MachineBasicBlock::iterator Before,
            Register To, Register From) const {
    BuildMI(MBB, Before, {}, TII.get(TargetOpcode::COPY), To).addReg(From);
  }

  /// The copies are in no stage, since they have to run in every block.
  void relay(Register R, const Renaming &Plan) {
    SmallVector<Register, 4> Copies{R};
    for (const auto &[Reader, Age] : Plan.Ages) {
      while (std::ssize(Copies) <= Age)
        Copies.push_back(addRegisterLike(R));
      for (MachineOperand &MO : mi_bundle_ops(*Code[Reader]))
        if (MO.isReg() && MO.getReg() == R)
          MO.setReg(Copies[Age]);
    }
    for (size_t Age = Copies.size() - 1; Age != 0; --Age)
      copy(Loop, Code[Plan.FirstWriter], Copies[Age], Copies[Age - 1]);
  }

  void alternate(Register R, const Renaming &Plan) {
    Twins[R] = addRegisterLike(R);
    for (const NodeId Reader : make_first_range(Plan.Ages))
      CarriedReads.insert({Code[Reader], R});
  }

  /// Makes \p MI what \p Original has to be in one block. Even iterations write
  /// the twins. What enters the loop counts as iteration -1, and so is in the
  /// original registers.
  void adapt(MachineInstr &MI, const MachineInstr &Original, Window In) {
    const int YoungerIterations = Stages.lookup(&Original) - In.First;
    if (YoungerIterations > 0 && isMarkedLdsOnlyUntilLastTrip(MI)) {
      markLdsOnly(MI);
      Narrowed.LdsOnly.insert(&MI);
    }
    const bool IsOdd = In.IsOdd != (YoungerIterations % 2 != 0);
    for (MachineOperand &MO : mi_bundle_ops(MI))
      if (MO.isReg() && Twins.contains(MO.getReg()) &&
          IsOdd == CarriedReads.contains({&Original, MO.getReg()}))
        MO.setReg(Twins.lookup(MO.getReg()));
  }

  MachineBasicBlock &addBlock(MachineFunction::iterator Before) {
    MachineBasicBlock *New = MF.CreateMachineBasicBlock(Loop.getBasicBlock());
    MF.insert(Before, New);
    return *New;
  }

  void fill(MachineBasicBlock &MBB, Window With) {
    // A debug value goes with the instruction before it.
    bool IsWanted = With.First == 0;
    for (const MachineInstr &MI : Loop) {
      if (const auto Stage = Stages.find(&MI); Stage != Stages.end())
        IsWanted = With.First <= Stage->second && Stage->second <= With.Last;
      else if (!MI.isDebugInstr())
        IsWanted = !MI.isTerminator() || With.First == 0;
      if (IsWanted)
        adapt(MF.cloneMachineInstrBundle(MBB, MBB.end(), MI), MI, With);
    }
    // Tail merging would fold the copies back together, and split the kernel.
    for (MachineInstr &MI : MBB.instrs())
      MI.setFlag(MachineInstr::NoMerge);
  }

  void jump(MachineBasicBlock &From, MachineBasicBlock &To) const {
    From.addSuccessor(&To, BranchProbability::getOne());
    TII.insertUnconditionalBranch(From, &To, {});
  }

  /// Redirects the loop's branches, or a copy of them.
  void branch(MachineBasicBlock &From, MachineBasicBlock &Stay,
              MachineBasicBlock &Leave) const {
    for (MachineInstr &MI : From.terminators()) {
      MachineOperand &Target = MI.getOperand(0);
      Target.setMBB(Target.getMBB() == &Loop ? &Stay : &Leave);
    }
    while (!From.succ_empty())
      From.removeSuccessor(From.succ_begin());
    From.addSuccessor(&Stay, StayOdds);
    From.addSuccessor(&Leave, StayOdds.getCompl());
  }

  /// The block that runs once no iteration starts after \p From. A last
  /// iteration that is even has an epilogue of its own, since to exchange the
  /// two sets of registers would wait for every load in flight.
  MachineBasicBlock &finishAfter(Window From, MachineFunction::iterator End) {
    if (From.First == LastStage && (From.IsOdd || Twins.empty()))
      return After;
    const Window With{From.First + 1, std::min(From.Last + 1, LastStage),
                      From.IsOdd};
    MachineBasicBlock *&Known = Blocks[With];
    if (Known)
      return *Known;
    MachineBasicBlock &MBB = *(Known = &addBlock(End));
    if (From.First == LastStage) {
      for (const auto &[R, Twin] : Twins)
        copy(MBB, MBB.end(), R, Twin);
      jump(MBB, After);
    } else {
      fill(MBB, With);
      jump(MBB, finishAfter(With, End));
    }
    return MBB;
  }

  void writeBlocks(MachineFunction::iterator End) {
    const bool Alternates = !Twins.empty();
    const auto Starting = [&](int Iteration) {
      return Window{0, std::min(Iteration, LastStage),
                    Alternates && Iteration % 2 != 0};
    };
    const int Starts = LastStage + (Alternates ? 2 : 1);
    for (const int Iteration : seq(Starts)) {
      MachineBasicBlock *&MBB = Blocks[Starting(Iteration)] = &Loop;
      if (Iteration == LastStage)
        continue;
      MBB = &addBlock(Iteration < LastStage ? Loop.getIterator() : End);
      fill(*MBB, Starting(Iteration));
    }
    const auto Exits = map_to_vector(seq(Starts), [&](int Iteration) {
      return &finishAfter(Starting(Iteration), End);
    });
    // The other blocks are copies of the loop, so it changes last.
    for (MachineInstr &MI : Loop)
      adapt(MI, MI, Starting(LastStage));

    Preheader.ReplaceUsesOfBlockWith(&Loop, Blocks[Starting(0)]);
    for (const int Iteration : seq(Starts))
      branch(*Blocks[Starting(Iteration)], *Blocks[Starting(Iteration + 1)],
             *Exits[Iteration]);
  }

  ArrayRef<MachineInstr *> Code;
  const ModuloSchedule &Schedule;
  const Analyses &Facts;
  MachineBasicBlock &Loop;
  MachineBasicBlock &After;
  MachineFunction &MF;
  const TargetInstrInfo &TII;
  int LastStage;
  BranchProbability StayOdds;
  MachineBasicBlock &Preheader;
  DenseMap<const MachineInstr *, int> Stages;
  MapVector<Register, Register> Twins;
  std::map<Window, MachineBasicBlock *> Blocks;
  IsolationClaims Narrowed;
  DenseSet<std::pair<const MachineInstr *, Register>> CarriedReads;
};

} // namespace

std::vector<Register> variablesOf(ArrayRef<MachineInstr *> Code) {
  SetVector<Register, std::vector<Register>> Found;
  for (const MachineInstr *MI : Code.drop_back())
    for (const MachineOperand &MO : MI->all_defs())
      if (MO.getReg().isVirtual())
        Found.insert(MO.getReg());
  return Found.takeVector();
}

IsolationClaims expand(ArrayRef<MachineInstr *> Code,
                       const ModuloSchedule &Schedule,
                       ArrayRef<Renaming> Renamings, const Analyses &Facts) {
  return Expander(Code, Schedule, Facts).run(Renamings);
}

} // namespace coexec
