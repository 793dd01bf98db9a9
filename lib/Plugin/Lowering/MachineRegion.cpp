//===- MachineRegion.cpp - The blocks that are scheduled together ---------===//

#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Code/ControlFlow.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "llvm/ADT/StableHashing.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineBranchProbabilityInfo.h"
#include "llvm/CodeGen/MachineCycleAnalysis.h"
#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

/// Four nested guesses of LLVM's still leave a block more likely than this.
constexpr uint32_t RareOneIn = 20;

bool isConditionalBarrier(const MachineBasicBlock &MBB) {
  if (MBB.pred_size() != 1 || MBB.succ_size() != 1 ||
      !(*MBB.pred_begin())->isSuccessor(*MBB.succ_begin()))
    return false;
  SmallVector<OpcodeRef> Opcodes;
  for (const MachineInstr &MI : MBB.instrs())
    append_range(Opcodes, opcodesOf(MI));
  return staggersWaves(Opcodes);
}

/// The loop whose region holds the blocks of \p Loop; null if each is its own.
const MachineLoop *findRegionLoop(const MachineLoop &Loop) {
  const auto Absorbs = [](const MachineLoop *Outer) {
    return Outer && all_of(*Outer, isShortLoop) &&
           holdsMatrixWork(Outer->getBlocks());
  };
  if (!Loop.isInnermost())
    return Absorbs(&Loop) ? &Loop : nullptr;
  return Absorbs(Loop.getParentLoop()) ? Loop.getParentLoop() : &Loop;
}

} // namespace

bool holdsMatrixWork(const MachineInstr &MI) { return holds(MI, Kind::Matrix); }

bool holdsMatrixWork(ArrayRef<MachineBasicBlock *> Blocks) {
  return any_of(Blocks, [](const MachineBasicBlock *MBB) {
    return any_of(MBB->instrs(),
                  [](const MachineInstr &MI) { return holdsMatrixWork(MI); });
  });
}

bool isShortLoop(const MachineLoop *Inner) {
  // A waterfall round a load with a descriptor of four registers has about 20.
  constexpr size_t MaxSize = 48;
  size_t Size = 0;
  for (const MachineBasicBlock *MBB : Inner->blocks())
    Size += count_if(*MBB, std::not_fn(&MachineInstr::isDebugInstr));
  return Inner->isInnermost() && Size <= MaxSize &&
         !holdsMatrixWork(Inner->getBlocks());
}

OpcodeRef opcodeOf(const MachineInstr &MI) {
  return {MI.getOpcode(), *MI.getMF()->getSubtarget().getInstrInfo()};
}

bool hasAny(const MachineFunction &MF, OpcodeTrait Wanted) {
  return any_of(instructionsOf(MF),
                [&](const MachineInstr &MI) { return is(MI, Wanted); });
}

bool isReadModifyWrite(const MachineInstr &MI) {
  return is(MI, OpcodeTrait::Atomic) ||
         (is(MI, Kind::Lds) && MI.mayLoad(MachineInstr::IgnoreBundle) &&
          MI.mayStore(MachineInstr::IgnoreBundle));
}

bool accessesScratch(const MachineInstr &MI) {
  return any_of(MI.memoperands(), [](const MachineMemOperand *Access) {
    return Access->getAddrSpace() == AMDGPUAS::PRIVATE_ADDRESS;
  });
}

bool isRare(BranchProbability Odds) {
  return Odds < BranchProbability(1, RareOneIn);
}

const Function *calleeOf(const MachineInstr &Call) {
  for (const MachineOperand &MO : Call.operands())
    if (MO.isGlobal())
      return dyn_cast<Function>(MO.getGlobal());
  return nullptr;
}

bool isKernel(const MachineFunction &MF) {
  return MF.getFunction().hasKernelCallingConv();
}

uint64_t fingerprintOf(ArrayRef<const MachineInstr *> Code) {
  SmallVector<stable_hash, 0> Words;
  for (const MachineInstr *MI : Code) {
    Words.push_back(MI ? MI->getOpcode() : 0);
    if (!MI)
      continue;
    for (const MachineOperand &MO : MI->explicit_operands()) {
      if (MO.isReg())
        Words.push_back(uint64_t{MO.getReg().id()} << 32 | MO.getSubReg());
      else if (MO.isImm())
        Words.push_back(MO.getImm());
    }
  }
  return stable_hash_combine(Words);
}

uint64_t fingerprintOf(const MachineFunction &MF) {
  std::vector<const MachineInstr *> Code;
  for (const MachineBasicBlock &MBB : MF) {
    for (const MachineInstr &MI : MBB.instrs())
      if (!MI.isDebugInstr())
        Code.push_back(&MI);
    Code.push_back(nullptr);
  }
  return fingerprintOf(Code);
}

bool isMemoryClause(const MachineInstr &Header) {
  return Header.isBundle() && !isFoldedBranch(Header) &&
         all_of(membersOf(Header), [](const MachineInstr &MI) {
           return MI.isDebugInstr() || MI.isKill() || MI.isImplicitDef() ||
                  MI.mayLoadOrStore(MachineInstr::IgnoreBundle);
         });
}

std::vector<MachineInstr *> MachineRegion::instructions() const {
  std::vector<MachineInstr *> Found;
  for (MachineBasicBlock *MBB : Blocks) {
    bool InClause = false;
    for (MachineInstr &MI : MBB->instrs()) {
      if (!MI.isInsideBundle())
        InClause = isMemoryClause(MI);
      if (MI.isInsideBundle() == InClause && !MI.isDebugInstr())
        Found.push_back(&MI);
    }
    Found.push_back(nullptr);
  }
  return Found;
}

bool MachineRegion::hasMatrixWork() const { return holdsMatrixWork(Blocks); }

SmallVector<MachineBasicBlock *, 1> MachineRegion::entries() const {
  const SmallPtrSet<const MachineBasicBlock *, 8> Inside(from_range, Blocks);
  SmallVector<MachineBasicBlock *, 1> Found;
  for (const MachineBasicBlock *MBB : Blocks)
    copy_if(
        MBB->predecessors(), std::back_inserter(Found),
        [&](const MachineBasicBlock *From) { return !Inside.contains(From); });
  return Found;
}

std::vector<MachineRegion> findRegions(MachineFunction &MF,
                                       const MachineLoopInfo &Loops) {
  const MachineBranchProbabilityInfo Probabilities;
  const auto &Nesting = compat::nestingForFrequencies(MF, Loops);
  const MachineBlockFrequencyInfo Frequencies(MF, Probabilities, Nesting);
  DenseMap<const MachineLoop *, const MachineLoop *> RegionLoops;
  for (const MachineLoop *Loop : Loops.getLoopsInPreorder())
    RegionLoops[Loop] = findRegionLoop(*Loop);

  std::vector<MachineRegion> Regions;
  DenseMap<const MachineLoop *, size_t> RegionOfLoop;
  bool Staggered = false;
  for (MachineBasicBlock &MBB : MF) {
    const MachineLoop *Innermost = Loops.getLoopFor(&MBB);
    const MachineLoop *Whole = RegionLoops.lookup(Innermost);
    const MachineLoop *Around = Whole ? Whole : Innermost;
    size_t Index = Regions.size();
    if (Whole)
      Index = RegionOfLoop.try_emplace(Whole, Index).first->second;
    else if (isConditionalBarrier(MBB))
      Staggered = !Staggered;
    if (Index == Regions.size())
      Regions.push_back({{},
                         Whole != nullptr,
                         Around ? Around->getLoopDepth() : 0,
                         Staggered,
                         {}});
    Regions[Index].Blocks.push_back(&MBB);
    if (Around &&
        Frequencies.getBlockFreq(&MBB).getFrequency() <
            Frequencies.getBlockFreq(Around->getHeader()).getFrequency() /
                RareOneIn)
      Regions[Index].RareBlocks.push_back(&MBB);
  }
  return Regions;
}

} // namespace coexec
