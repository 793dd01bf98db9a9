//===- FenceConstraints.cpp - What may not cross what ---------------------===//
//
// Every instruction belongs to some classes and may block some. One scan then
// links each blocker to the members of those classes on either side of it:
//
//                 is       blocks           edges
//   0 ds_write    LdsWrite
//   1 v_add       Valu
//   2 s_barrier   Effect   all accesses     0 -> 2
//   3 ds_read     LdsRead                   2 -> 3
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Lowering/Constraints.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

enum Class : unsigned {
  Salu = 1 << 0,
  Valu = 1 << 1,
  Transcendental = 1 << 2,
  MatrixWork = 1 << 3,
  MemoryRead = 1 << 4,
  MemoryWrite = 1 << 5,
  LdsRead = 1 << 6,
  LdsWrite = 1 << 7,
  LdsPermute = 1 << 8, ///< Uses the LDS crossbar, but no memory.
  ScalarRead = 1 << 9,
  Effect = 1 << 10, ///< Barriers, waits, hints, volatile and atomic accesses.
  ConstantRead = 1 << 11, ///< Of global memory that nothing writes.
  FirstCounted = 1 << 12, ///< One class for each counter follows.
};
constexpr unsigned NumClasses = 12 + NumCounters;
constexpr unsigned GlobalReads = MemoryRead | ConstantRead;
constexpr unsigned Everything = (1U << NumClasses) - 1;
constexpr unsigned CountedClasses = Everything & ~(FirstCounted - 1);
constexpr unsigned Accesses =
    GlobalReads | MemoryWrite | LdsRead | LdsWrite | ScalarRead;

/// The classes that a sched_barrier's mask lets through.
unsigned letThrough(uint64_t Mask) {
  constexpr unsigned ByBit[] = {Salu | Valu | Transcendental | MatrixWork,
                                Valu,
                                Salu,
                                MatrixWork,
                                GlobalReads | MemoryWrite,
                                GlobalReads,
                                MemoryWrite,
                                LdsRead | LdsWrite | LdsPermute,
                                LdsRead,
                                LdsWrite,
                                Transcendental};
  unsigned Classes = 0;
  for (const auto [Bit, Allowed] : enumerate(ByBit))
    Classes |= (Mask >> Bit & 1) != 0 ? Allowed : 0;
  return Classes;
}

unsigned classesOf(const MachineInstr &MI, const Operation &Op) {
  const bool Reads = MI.mayLoad(MachineInstr::IgnoreBundle);
  const bool Writes = MI.mayStore(MachineInstr::IgnoreBundle);
  switch (Op.Is) {
  case Kind::Matrix:
    return MatrixWork;
  case Kind::Vector:
  case Kind::Packed:
    return Valu;
  case Kind::Trans:
    return Transcendental;
  case Kind::Lds:
    if (!Reads && !Writes)
      return LdsPermute;
    return (Reads ? LdsRead : 0U) | (Writes ? LdsWrite : 0U);
  case Kind::Memory:
    if (isMarkedConstant(MI))
      return ConstantRead;
    return (Reads || !Writes ? MemoryRead : 0U) | (Writes ? MemoryWrite : 0U) |
           (is(MI, OpcodeTrait::Flat) ? LdsRead : 0U);
  case Kind::ScalarLoad:
    return ScalarRead;
  default:
    return Salu;
  }
}

/// The classes that an instruction is in, and those that may not cross it.
struct Mobility {
  unsigned Is = 0;
  unsigned Blocks = 0;
};
constexpr Mobility Pinned{Everything, Everything};

/// Whether we know all that \p MI does from its operands and its kind.
bool isUnderstood(const MachineInstr &MI, const Operation &Op) {
  if (MI.isCopy() || MI.isImplicitDef() || MI.isKill())
    return true;
  if (is(MI, OpcodeTrait::HiddenState))
    return false;
  const bool OnlyComputes =
      !MI.hasUnmodeledSideEffects() && !MI.mayLoadOrStore();
  if (Op.Is == Kind::Scalar)
    return OnlyComputes && is(MI, OpcodeTrait::Scalar);
  if (Op.usesVectorPort())
    return OnlyComputes && !Op.has(Padding);
  return Op.accessesMemory();
}

Mobility mobilityOf(const MachineInstr &MI, const Operation &Op,
                    const Conventions &Rules, InstructionSet &Isa) {
  if (Rules.isFrozen(MI))
    return Pinned;
  if (is(MI, OpcodeTrait::SchedulingBarrier) ||
      is(MI, OpcodeTrait::PipelineHint)) {
    if (Rules.overrulesHints())
      return {Salu, 0}; // It still has to stay ahead of the branches.
    return {Effect, Everything & ~CountedClasses &
                        ~letThrough(MI.getOperand(0).getImm())};
  }
  if (Op.Is == Kind::Priority)
    return {Effect, Everything & ~Salu};
  if ((Op.Is == Kind::Wait && (Op.Waits.counters() != 0 || Op.has(Soft))) ||
      Op.isBarrier() || is(MI, OpcodeTrait::WaveBarrier)) {
    // A load in assembly looks finished at once; only the wait says otherwise.
    if (Rules.hasAssembly())
      return Pinned;
    unsigned Passes = isMarkedLdsOnly(MI) ? GlobalReads : ConstantRead;
    if (Op.Waits.waitsOn(Counter::Load))
      Passes = 0;
    return {Effect, (Accesses & ~Passes) | Effect | CountedClasses};
  }

  const MachineFunction &MF = *MI.getMF();
  const bool WritesControl =
      any_of(MI.all_defs(), [&](const MachineOperand &MO) {
        return MO.getReg().isPhysical() && Isa.isControl(MO.getReg());
      });
  if (!isUnderstood(MI, Op) || WritesControl || MI.isCall() ||
      MI.mayRaiseFPException() || MI.getFlag(MachineInstr::FrameSetup) ||
      MI.getFlag(MachineInstr::FrameDestroy) ||
      MF.getSubtarget().getInstrInfo()->isSchedulingBoundary(MI, MI.getParent(),
                                                             MF))
    return Pinned;

  Mobility Result{classesOf(MI, Op), 0};
  if (Op.accessesMemory() &&
      (MI.hasOrderedMemoryRef() || isReadModifyWrite(MI) ||
       MI.hasUnmodeledSideEffects()))
    Result = {Result.Is | Effect, Accesses | Effect};
  if (Op.Counts != Counter::None && Rules.isCounted(Op.Counts)) {
    Result.Is |= FirstCounted << indexOf(Op.Counts);
    Result.Blocks |= FirstCounted << indexOf(Op.Counts);
  }
  return Result;
}

} // namespace

void addFenceConstraints(Region &R, Originals Source, const Conventions &Rules,
                         InstructionSet &Isa) {
  struct Interval {
    std::optional<NodeId> Blocker;
    std::vector<NodeId> Members; ///< Since the blocker.
  };
  std::array<Interval, NumClasses> Classes;
  for (const auto [Index, MI] : enumerate(Source)) {
    if (!MI) {
      Classes = {};
      continue;
    }
    const NodeId N = Index;
    const Mobility S = mobilityOf(*MI, R.Code[N].Op, Rules, Isa);
    for (const auto &[Bit, Open] : enumerate(Classes)) {
      const bool Belongs = (S.Is >> Bit & 1) != 0;
      const bool Blocks = (S.Blocks >> Bit & 1) != 0;
      if ((Belongs || Blocks) && Open.Blocker)
        R.Constraints.push_back({*Open.Blocker, N});
      if (Blocks) {
        for (const NodeId Member : Open.Members)
          R.Constraints.push_back({Member, N});
        Open = {N, {}};
      } else if (Belongs) {
        Open.Members.push_back(N);
      }
    }
  }
}

} // namespace coexec
