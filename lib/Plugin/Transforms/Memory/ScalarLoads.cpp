//===- ScalarLoads.cpp - Uniform loads become scalar loads ----------------===//
//
// The scalar cache does not see a kernel's own stores, so LLVM reads through it
// only where nothing can have written memory. It takes a copy into LDS or an
// explicit wait for such a write. A block's number then comes by a vector load,
// and the wait for it drains the copies too:
//
//   v0 = global_load s[0:1]          s2 = s_load s[0:1]
//   s_waitcnt vmcnt(0)       gives   s_waitcnt lgkmcnt(0)
//                                    v0 = s2
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Transforms/Blocks.h"
#include "coexec/Plugin/Transforms/Memory/GroupUniformity.h"
#include "coexec/Plugin/Transforms/Memory/WorkgroupEvents.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "coexec/Validate/Program.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachinePostDominators.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

using BlockSet = df_iterator_default_set<MachineBasicBlock *>;

/// The load's offset. The cache policy follows it.
const MachineOperand &offsetOf(const MachineInstr &Load) {
  return Load.getOperand(Load.getNumExplicitOperands() - 2);
}

bool holdsZero(const MachineOperand &Read, const LiveIntervals &LIS) {
  const VNInfo *Value =
      LIS.getInterval(Read.getReg())
          .getVNInfoAt(LIS.getInstructionIndex(*Read.getParent()));
  const MachineInstr *Def = Value && !Value->isPHIDef()
                                ? LIS.getInstructionFromIndex(Value->def)
                                : nullptr;
  return Def && Def->getOperand(0).getSubReg() == Read.getSubReg() &&
         is(*Def, OpcodeTrait::VectorMove) && Def->getOperand(1).isImm() &&
         Def->getOperand(1).getImm() == 0;
}

/// LLVM marks the pointers that are the same in all lanes. One from another
/// block may not be, if lanes have left a loop in different trips.
bool hasUniformPointer(const MachineInstr &Load) {
  const auto *Pointer = dyn_cast_or_null<llvm::Instruction>(
      Load.memoperands().front()->getValue());
  return Pointer && Pointer->hasMetadata("amdgpu.uniform") &&
         Pointer->getParent() == Load.getParent()->getBasicBlock();
}

/// LLVM also marks a pointer that some lanes leave undefined. So each VGPR that
/// goes into \p R has to be written by instructions that run in all lanes.
bool isDefinedInAllLanes(Register R, const MachineRegisterInfo &MRI,
                         const DenseSet<const MachineInstr *> &InAllLanes) {
  SmallSetVector<Register, 8> Sources;
  Sources.insert(R);
  // The set grows as it is walked.
  for (size_t Next = 0; Next != Sources.size(); ++Next) {
    for (const MachineInstr &Def : MRI.def_instructions(Sources[Next])) {
      if (Def.isImplicitDef() || !InAllLanes.contains(&Def))
        return false;
      if (is(Def, OpcodeTrait::Scalar))
        continue;
      for (const MachineOperand &MO : Def.all_uses())
        if (MO.getReg().isVirtual())
          Sources.insert(MO.getReg());
    }
  }
  return true;
}

bool isUniformLoad(const MachineInstr &MI, const LiveIntervals &LIS) {
  if (!is(MI, OpcodeTrait::LoadsDword) || !MI.hasOneMemOperand() ||
      MI.hasOrderedMemoryRef() || MI.memoperands().front()->getAlign() < 4 ||
      offsetOf(MI).getImm() < 0 || offsetOf(MI).getImm() % 4 != 0 ||
      MI.getOperand(MI.getNumExplicitOperands() - 1).getImm() != 0 ||
      !all_of(MI.explicit_operands(), [](const MachineOperand &MO) {
        return !MO.isReg() ||
               (MO.getReg().isVirtual() && (MO.isDef() || !MO.isUndef()));
      }))
    return false;
  // A scalar load drops the low bits of each part of its address, so an index
  // beside the base would have to be aligned by itself.
  return is(MI, OpcodeTrait::HasScalarBase) ? holdsZero(MI.getOperand(2), LIS)
                                            : hasUniformPointer(MI);
}

void addReachable(MachineBasicBlock &From, BlockSet &Found) {
  for (MachineBasicBlock *Next : From.successors())
    for_each(depth_first_ext(Next, Found), [](MachineBasicBlock *) {});
}

/// The blocks that a write may precede, or that may run without some lanes. A
/// scalar load would run there even with none.
BlockSet findUnsuitableBlocks(MachineFunction &MF) {
  const MachinePostDominatorTree Joins(MF);
  BlockSet AfterWrite;
  BlockSet Found;
  for (MachineBasicBlock &MBB : MF) {
    if (any_of(unbundled(MBB), isWrite))
      addReachable(MBB, AfterWrite);
    if (Found.contains(&MBB) ||
        all_of(MBB.terminators(), [](const MachineInstr &MI) {
          return is(MI, OpcodeTrait::UniformBranch);
        }))
      continue;
    MachineBasicBlock *Join = Joins.getNode(&MBB)->getIDom()->getBlock();
    BlockSet Masked;
    Masked.insert(Join);
    addReachable(MBB, Masked);
    Masked.erase(Join);
    Found.insert_range(Masked);
  }
  Found.insert_range(AfterWrite);
  return Found;
}

std::vector<MachineInstr *> findLoads(const Site &At) {
  std::vector<MachineInstr *> Found;
  const auto IsUniform = [&](const MachineInstr &MI) {
    return isUniformLoad(MI, *At.Facts.Intervals);
  };
  if (none_of(instructionsOf(At.MF), IsUniform))
    return Found;
  const BlockSet Unsuitable = findUnsuitableBlocks(At.MF);
  DenseSet<const MachineInstr *> InAllLanes;
  const auto NarrowsLanes = [&](const MachineInstr &MI) {
    return !is(MI, ScalarFunction::Or) &&
           any_of(MI.all_defs(), [&](const MachineOperand &MO) {
             return MO.getReg().isPhysical() && At.Isa.isControl(MO.getReg());
           });
  };
  for (MachineBasicBlock &MBB : At.MF) {
    for (MachineInstr &MI : MBB) {
      if (Unsuitable.contains(&MBB) || isWrite(MI) || NarrowsLanes(MI))
        break;
      InAllLanes.insert(&MI);
      if (IsUniform(MI))
        Found.push_back(&MI);
    }
  }
  erase_if(Found, [&](const MachineInstr *Load) {
    return !is(*Load, OpcodeTrait::HasScalarBase) &&
           !isDefinedInAllLanes(Load->getOperand(1).getReg(),
                                At.MF.getRegInfo(), InAllLanes);
  });
  return Found;
}

class ScalarisedLoads final : public Change {
public:
  explicit ScalarisedLoads(std::vector<MachineInstr *> Loads)
      : Loads(std::move(Loads)) {}

  std::optional<Violation> check(const Site &At) const override {
    return checkIsolation(At.MF, {.ScalarLoads = {from_range, Loads}});
  }

  void apply(const Site &At) const override {
    for (MachineInstr *Load : Loads)
      replace(*Load, At.Isa);
    reanalyse(At.MF, At.Facts);
  }

  void describe(Remark &R) const override {
    R << "made " << Field("Loads", Loads.size())
      << " loads scalar, since all lanes read the same word";
  }

private:
  static void replace(MachineInstr &Load, InstructionSet &Isa) {
    MachineFunction &MF = *Load.getMF();
    MachineRegisterInfo &MRI = MF.getRegInfo();
    const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
    const TargetRegisterInfo &TRI = *MRI.getTargetRegisterInfo();
    const auto Build = [&](const MCInstrDesc &Opcode) {
      return BuildMI(*Load.getParent(), Load, Load.getDebugLoc(), Opcode);
    };
    const MCInstrDesc &Scalar = Isa.opcodeNamed(opcodes::ScalarLoad);
    const MCInstrDesc &Read = Isa.opcodeNamed(opcodes::ReadFirstLane);
    const auto NewRegister = [&](unsigned Operand) {
      return MRI.createVirtualRegister(
          TRI.getAllocatableClass(TII.getRegClass(Scalar, Operand)));
    };
    MachineOperand Address = Load.getOperand(1);
    if (!is(Load, OpcodeTrait::HasScalarBase)) {
      const Register Pair = NewRegister(1);
      for (const unsigned Half : {0, 1}) {
        const unsigned Part = subRegisterOfDword(Half, TRI);
        markUniform(
            *Build(Read)
                 .addDef(Pair, getUndefRegState(Half == 0), Part)
                 .addReg(Address.getReg(), {},
                         TRI.composeSubRegIndices(Address.getSubReg(), Part)));
        MRI.setRegClass(
            Pair, TRI.getMatchingSuperRegClass(MRI.getRegClass(Pair),
                                               TII.getRegClass(Read, 0), Part));
      }
      Address = MachineOperand::CreateReg(Pair, /*isDef=*/false);
    }
    const Register Word = NewRegister(0);
    MachineInstr &New = *Build(Scalar)
                             .addDef(Word)
                             .add(Address)
                             .add(offsetOf(Load))
                             .addImm(0)
                             .cloneMemRefs(Load);
    New.setMMRAMetadata(MF, Load.getMMRAMetadata());
    markUniform(New);
    const MachineOperand &Result = Load.getOperand(0);
    Build(TII.get(TargetOpcode::COPY)).add(Result).addReg(Word);
    Load.eraseFromParent();
  }

  static unsigned subRegisterOfDword(unsigned Dword,
                                     const TargetRegisterInfo &TRI) {
    return *find_if(seq(1U, TRI.getNumSubRegIndices()), [&](unsigned Index) {
      return TRI.getSubRegIdxSize(Index) == 32 &&
             TRI.getSubRegIdxOffset(Index) == 32 * Dword;
    });
  }

  std::vector<MachineInstr *> Loads;
};

class ScalarLoads final : public Transform {
public:
  ScalarLoads()
      : Transform({.Name = "scalar-loads",
                   .Label = "making uniform loads scalar",
                   .RemarkName = "LoadsScalarised"}) {}

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    if (!At.Facts.Intervals)
      return nullptr;
    std::vector<MachineInstr *> Loads = findLoads(At);
    if (Loads.empty() || !isKernel(At.MF) || findCountedQueues(At.MF).any() ||
        !hasUniformBarriers(At.MF.getFunction()))
      return nullptr;
    // The proof could not follow these.
    const validate::Reading How = validate::readingOf(At.MF);
    if (How.SplitsVgprs || How.UsesWholeWave ||
        validate::hasImplicitMasks(At.MF))
      return nullptr;
    return std::make_unique<ScalarisedLoads>(std::move(Loads));
  }
};

} // namespace

const Transform &scalarLoads() {
  static const ScalarLoads Instance;
  return Instance;
}

} // namespace coexec
