//===- LoadPipelining.cpp - Software-pipelines global loads ---------------===//

#include "coexec/Plugin/Transforms/Loops/LoadPipelining.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Transforms/Blocks.h"
#include "coexec/Plugin/Transforms/Loops/SimpleLoop.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

struct Stages {
  std::vector<const MachineInstr *> Loads;
  /// What runs a trip ahead: the loads, the branch, and all that they need.
  SetVector<const MachineInstr *> Early;
  /// The registers through which the rest of the loop gets their results.
  SetVector<Register> Shared;
};

bool isPlainGlobalLoad(const MachineInstr &MI, const Instruction &I) {
  return I.Op.Is == Kind::Memory && !MI.mayStore() && !I.Op.has(Scratch) &&
         !I.is(OpcodeTrait::Flat) && !MI.hasOrderedMemoryRef() &&
         !MI.hasUnmodeledSideEffects() && MI.getNumExplicitDefs() == 1;
}

/// Whether a global load may move above \p MI, which is not a global load.
bool letsLoadsPass(const MachineInstr &MI, const std::optional<Instruction> &I,
                   bool LoadsAreConstant) {
  if (MI.isInlineAsm() || MI.isBundled())
    return false;
  if (isMarkedLdsOnly(MI) || (I && I->Op.Is == Kind::Priority))
    return true;
  if (is(MI, OpcodeTrait::Fence) || (I && I->Op.isBarrier()))
    return LoadsAreConstant;
  if (!MI.mayLoadOrStore())
    return !MI.hasUnmodeledSideEffects();
  return I && (I->Op.Is == Kind::Lds || I->Op.Is == Kind::ScalarLoad) &&
         !MI.hasOrderedMemoryRef() && !MI.hasUnmodeledSideEffects() &&
         !isReadModifyWrite(MI);
}

/// The last instruction before \p Reader in its block to write the physical
/// register \p R; null if there is none.
const MachineInstr *writerBefore(const MachineInstr &Reader, Register R) {
  const TargetRegisterInfo *TRI =
      Reader.getMF()->getSubtarget().getRegisterInfo();
  const MachineInstr *MI = Reader.getPrevNode();
  while (MI && !MI->modifiesRegister(R, TRI))
    MI = MI->getPrevNode();
  return MI;
}

class StageFinder {
public:
  StageFinder(MachineBasicBlock &Loop, InstructionSet &Isa)
      : Loop(Loop), Isa(Isa), MRI(Loop.getParent()->getRegInfo()) {}

  std::optional<Stages> run() {
    if (findLoads() && findEarlyStage() && findSharedRegisters())
      return std::move(Found);
    return std::nullopt;
  }

private:
  auto code() const {
    return instructionsWithoutDebug(Loop.instr_begin(), Loop.instr_end());
  }

  bool findLoads() {
    std::vector<const MachineInstr *> Others;
    for (const MachineInstr &MI : code()) {
      const std::optional<Instruction> I = Isa.describe(MI.getOpcode());
      if (I && !MI.isBundled() && isPlainGlobalLoad(MI, *I))
        Found.Loads.push_back(&MI);
      else if (!MI.isTerminator())
        Others.push_back(&MI);
      for (const MachineOperand &MO : MI.all_defs())
        if (MO.getReg().isPhysical() && !MRI.isConstantPhysReg(MO.getReg()))
          WrittenPhysical.insert(MO.getReg());
    }
    const bool AreConstant =
        all_of(make_pointee_range(Found.Loads), isMarkedConstant);
    return !Found.Loads.empty() && all_of(Others, [&](const MachineInstr *MI) {
      return letsLoadsPass(*MI, Isa.describe(MI->getOpcode()), AreConstant);
    });
  }

  bool isWritten(Register Physical) const {
    return any_of(WrittenPhysical, [&](Register R) {
      return MRI.getTargetRegisterInfo()->regsOverlap(R, Physical);
    });
  }

  /// A load that feeds the early stage would gain nothing.
  bool addEarly(const MachineInstr *MI) {
    if (!MI || !isArithmetic(*MI))
      return false;
    Found.Early.insert(MI);
    return true;
  }

  bool findEarlyStage() {
    Found.Early.insert_range(Found.Loads);
    Found.Early.insert_range(make_pointer_range(Loop.terminators()));
    // The set grows as it is walked.
    for (size_t Next = 0; Next != Found.Early.size();) {
      const MachineInstr &MI = *Found.Early[Next++];
      for (const MachineOperand &MO : MI.all_uses()) {
        const Register R = MO.getReg();
        if (R.isPhysical() && isWritten(R) && !addEarly(writerBefore(MI, R)))
          return false;
        if (R.isVirtual() &&
            !all_of(writersIn(Loop, R),
                    [&](const MachineInstr *From) { return addEarly(From); }))
          return false;
      }
    }
    return true;
  }

  /// Whether one instruction gives \p R all of its next value.
  bool isWrittenAtOnce(Register R) const {
    const auto Writers = writersIn(Loop, R);
    return Writers.size() == 1 &&
           all_of(Writers.front()->all_defs(), [&](const MachineOperand &MO) {
             return MO.getReg() != R || (!MO.readsReg() && !MO.isTied());
           });
  }

  bool findSharedRegisters() {
    const auto IsEarly = [&](const MachineInstr *MI) {
      return Found.Early.contains(MI);
    };
    for (const MachineInstr &MI : code()) {
      if (IsEarly(&MI))
        continue;
      for (const MachineOperand &MO : MI.operands()) {
        const Register R = MO.isReg() ? MO.getReg() : Register();
        if (R.isVirtual() && any_of(writersIn(Loop, R), IsEarly))
          Found.Shared.insert(R);
        else if (R.isPhysical() && MO.isUse() && isWritten(R))
          if (const MachineInstr *From = writerBefore(MI, R);
              !From || IsEarly(From))
            return false;
      }
    }
    return all_of(Found.Shared, [&](Register R) { return isWrittenAtOnce(R); });
  }

  MachineBasicBlock &Loop;
  InstructionSet &Isa;
  const MachineRegisterInfo &MRI;
  SetVector<Register> WrittenPhysical;
  Stages Found;
};

class Pipeliner {
public:
  Pipeliner(MachineBasicBlock &Loop, const Stages &Split,
            const LiveIntervals &LIS)
      : Loop(Loop), After(exitOf(Loop)), MF(*Loop.getParent()), Split(Split),
        LIS(LIS),
        StayOdds(Loop.getSuccProbability(find(Loop.successors(), &Loop))) {
    for (const Register R : Split.Shared)
      Twins[R] = MF.getRegInfo().cloneVirtualRegister(R);
  }

  struct NewBlocks {
    MachineBasicBlock &Exchange;
    MachineBasicBlock &Drain;
  };

  NewBlocks run() {
    for (const MachineInstr *MI : Split.Early)
      for (const MachineOperand &MO : MI->all_defs())
        if (MO.getReg().isVirtual())
          dropDebugValues(Loop, MO.getReg());
    makeBranchesExplicit(Loop);
    MachineBasicBlock &Entry = addPreheader(Loop);
    MachineBasicBlock &Second = addBlockAfter(Loop);
    MachineBasicBlock &Exchange = addBlockAfter(Second);
    MachineBasicBlock &Drain = addBlockAfter(Exchange);

    Entry.clear();
    copyTrip(Entry, /*IsOdd=*/true,
             [&](const MachineInstr &MI) { return isEarly(MI); });
    copyTrip(Second, /*IsOdd=*/true, [](const MachineInstr &) { return true; });
    copyTrip(Drain, /*IsOdd=*/false,
             [&](const MachineInstr &MI) { return !isEarly(MI); });
    DenseSet<Register> Renewed;
    for (MachineInstr &MI : Loop)
      rename(MI, MI, /*IsOdd=*/false, Renewed);
    branch(Entry, Loop, Drain);
    branch(Second, Loop, Drain);
    branch(Loop, Second, Exchange);

    for (const Register R : Split.Shared) {
      exchangeTwins(Exchange, R);
      if (isLiveInto(After, R))
        copy(Drain, R, Twins[R]);
    }
    jump(Exchange, Drain);
    jump(Drain, After);
    return {Exchange, Drain};
  }

private:
  bool isEarly(const MachineInstr &MI) const {
    return MI.isTerminator() || Split.Early.contains(&MI);
  }

  bool isLiveInto(const MachineBasicBlock &MBB, Register R) const {
    return LIS.isLiveInToMBB(LIS.getInterval(R), &MBB);
  }

  MachineBasicBlock &addBlockAfter(MachineBasicBlock &MBB) {
    MachineBasicBlock *New = MF.CreateMachineBasicBlock(Loop.getBasicBlock());
    MF.insert(std::next(MBB.getIterator()), New);
    return *New;
  }

  /// The values of even trips are in the twins, and those of odd trips in the
  /// original registers, as is what comes into the loop. \p Renewed has those
  /// that the trip has written so far.
  void rename(MachineInstr &MI, const MachineInstr &Original, bool IsOdd,
              DenseSet<Register> &Renewed) const {
    const bool OwnTripIsOdd = IsOdd != isEarly(Original);
    for (const bool Writes : {false, true}) {
      for (MachineOperand &MO : MI.operands()) {
        if (!MO.isReg() || MO.isDef() != Writes || !Twins.contains(MO.getReg()))
          continue;
        if (Writes)
          Renewed.insert(MO.getReg());
        if (OwnTripIsOdd != Renewed.contains(MO.getReg()))
          MO.setReg(Twins.at(MO.getReg()));
      }
    }
  }

  void copyTrip(MachineBasicBlock &To, bool IsOdd,
                function_ref<bool(const MachineInstr &)> IsWanted) {
    DenseSet<Register> Renewed;
    for (const MachineInstr &MI : Loop) {
      MachineInstr *Copy = MF.CloneMachineInstr(&MI);
      rename(*Copy, MI, IsOdd, Renewed);
      if (!IsWanted(MI)) {
        MF.deleteMachineInstr(Copy);
        continue;
      }
      // Tail merging would fold the copies back together.
      Copy->setFlag(MachineInstr::NoMerge);
      To.push_back(Copy);
    }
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

  void jump(MachineBasicBlock &From, MachineBasicBlock &To) const {
    From.addSuccessor(&To, BranchProbability::getOne());
    MF.getSubtarget().getInstrInfo()->insertUnconditionalBranch(From, &To, {});
  }

  void copy(MachineBasicBlock &MBB, Register To, Register From) const {
    BuildMI(&MBB, DebugLoc(),
            MF.getSubtarget().getInstrInfo()->get(TargetOpcode::COPY), To)
        .addReg(From);
  }

  /// The drain is written as an even trip. After the first half of the loop the
  /// next trip is odd, so the two sets of registers have to change places. The
  /// previous trip's value matters only if the loop reads \p R before writing
  /// it.
  void exchangeTwins(MachineBasicBlock &MBB, Register R) {
    if (!isLiveInto(Loop, R))
      return copy(MBB, Twins[R], R);
    const Register Last = MF.getRegInfo().cloneVirtualRegister(R);
    copy(MBB, Last, Twins[R]);
    copy(MBB, Twins[R], R);
    copy(MBB, R, Last);
  }

  MachineBasicBlock &Loop;
  MachineBasicBlock &After;
  MachineFunction &MF;
  const Stages &Split;
  const LiveIntervals &LIS; ///< As they were before.
  BranchProbability StayOdds;
  DenseMap<Register, Register> Twins;
};

} // namespace

std::optional<Pressure> registersForPipeline(MachineBasicBlock &Loop,
                                             const Site &At) {
  if (range_size(
          instructionsWithoutDebug(Loop.instr_begin(), Loop.instr_end())) >
      At.Asked.Constants.MaxPipelinedSize)
    return std::nullopt;
  const std::optional<Stages> Split = StageFinder(Loop, At.Isa).run();
  if (!Split)
    return std::nullopt;
  const MachineRegisterInfo &MRI = Loop.getParent()->getRegInfo();
  const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
  Pressure Needed;
  for (const Register R : Split->Shared) {
    const StringRef Class = TRI.getRegClassName(MRI.getRegClass(R));
    Needed += Pressure::of(Class.starts_with("S") ? RegisterFile::Sgpr
                                                  : RegisterFile::AnyVector,
                           divideCeil(TRI.getRegSizeInBits(R, MRI), 32));
  }
  return Needed;
}

void pipelineLoads(MachineBasicBlock &Loop, const Site &At) {
  const std::optional<Stages> Split = StageFinder(Loop, At.Isa).run();
  const auto Body = to_vector_of<const MachineInstr *, 0>(
      make_pointer_range(instructionsWithoutDebug(Loop.begin(), Loop.end())));
  if (!Split || At.Judge.checkOvertaking(Body, Split->Loads))
    return fail(At.MF.getFunction(), "a loop's loads cannot run a trip ahead");
  const auto [Exchange, Drain] =
      Pipeliner(Loop, *Split, *At.Facts.Intervals).run();
  reanalyse(At.MF, At.Facts);
  eraseDeadArithmetic(Drain, *At.Facts.Intervals);
  // The spiller would turn a dead copy into a reload that lacks its dead flag.
  eraseDeadArithmetic(Exchange, *At.Facts.Intervals);
}

} // namespace coexec
