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

#include "coexec/Plugin/Constraints/Constraints.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "coexec/Plugin/Lowering/Translator.h"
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
  VolatileAssembly = 1 << 12,
  FirstCounted = 1 << 13, ///< One class for each counter follows.
};
constexpr unsigned NumClasses = 13 + NumCounters;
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

unsigned classesOf(const Instruction &I, bool Reads, bool Writes) {
  switch (I.Op.Is) {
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
    return (Reads || !Writes ? MemoryRead : 0U) | (Writes ? MemoryWrite : 0U) |
           (I.is(OpcodeTrait::Flat) ? LdsRead : 0U);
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

  Mobility &operator|=(const Mobility &Other) {
    Is |= Other.Is;
    Blocks |= Other.Blocks;
    return *this;
  }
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

/// The same for one instruction of a statement.
bool isUnderstood(const StatementPart &Part) {
  const Instruction &I = Part.Timing;
  if (I.is(OpcodeTrait::HiddenState) || I.is(OpcodeTrait::HiddenEffects))
    return false;
  if (I.Op.accessesMemory())
    return true;
  // LLVM's tables claim side effects for most encoded opcodes. One that has any
  // either has no result, or reads the state of the hardware.
  return (I.Op.usesVectorPort() ||
          (I.Op.Is == Kind::Scalar && I.is(OpcodeTrait::Scalar))) &&
         any_of(I.Operands, std::mem_fn(&Operand::writes)) && !Part.Loads &&
         !Part.Stores;
}

class MobilityFinder {
public:
  MobilityFinder(const Conventions &Rules, InstructionSet &Isa)
      : Rules(Rules), Isa(Isa) {}

  /// Whether another trip is known to follow that of the instruction.
  bool IsRepeated = false;

  Mobility of(const MachineInstr &MI, const Instruction &I) const {
    if (Rules.isFrozen(MI))
      return Pinned;
    if (MI.isInlineAsm())
      return ofStatement(MI);
    if (isFoldedBranch(MI))
      return ofFoldedBranch(MI);
    if (is(MI, OpcodeTrait::SchedulingBarrier) ||
        is(MI, OpcodeTrait::PipelineHint)) {
      if (Rules.overrules(MI))
        return {Salu, 0}; // It still has to stay ahead of the branches.
      return {Effect, Everything & ~CountedClasses &
                          ~letThrough(MI.getOperand(0).getImm())};
    }
    if (const std::optional<Mobility> Found = ofSynchronisation(MI, I))
      return *Found;
    const MachineFunction &MF = *MI.getMF();
    if (!isUnderstood(MI, I.Op) || writesControl(MI) || MI.isCall() ||
        MI.mayRaiseFPException() || MI.getFlag(MachineInstr::FrameSetup) ||
        MI.getFlag(MachineInstr::FrameDestroy) ||
        MF.getSubtarget().getInstrInfo()->isSchedulingBoundary(
            MI, MI.getParent(), MF))
      return Pinned;
    return ofWork(MI, I);
  }

private:
  bool writesControl(const MachineInstr &MI) const {
    return any_of(MI.all_defs(), [&](const MachineOperand &MO) {
      return MO.getReg().isPhysical() && Isa.isControl(MO.getReg());
    });
  }

  /// Empty unless \p I, which is all or part of \p MI, is a wait, a barrier,
  /// an async mark or a change of priority.
  std::optional<Mobility> ofSynchronisation(const MachineInstr &MI,
                                            const Instruction &I) const {
    const Operation &Op = I.Op;
    if (Op.Is == Kind::Priority)
      return Mobility{Effect, Everything & ~Salu};
    const bool IsMark = I.is(OpcodeTrait::AsyncMark);
    const bool Waits =
        Op.Is == Kind::Wait && (Op.Waits.counters() != 0 || Op.has(Soft));
    if (!Waits && !Op.isBarrier() && !I.is(OpcodeTrait::WaveBarrier) && !IsMark)
      return std::nullopt;
    // An opaque load looks finished at once; only the wait says otherwise.
    if (Rules.opaqueAssembly())
      return Pinned;
    const bool WillBeLdsOnly = IsRepeated && isMarkedLdsOnlyUntilLastTrip(MI);
    unsigned Passes =
        WillBeLdsOnly || isMarkedLdsOnly(MI) ? GlobalReads : ConstantRead;
    // A mark only decides which copies a later wait is for.
    if (IsMark)
      return Mobility{Effect, (GlobalReads & ~Passes) | MemoryWrite | Effect};
    if (Op.Waits.waitsOn(Counter::Load) && !I.is(OpcodeTrait::AsyncWait) &&
        !(WillBeLdsOnly && I.is(OpcodeTrait::Fence)))
      Passes = 0;
    return Mobility{Effect, (Accesses & ~Passes) | Effect | CountedClasses};
  }

  Mobility ofCounting(const Operation &Op) const {
    if (Op.Counts == Counter::None || !Rules.isCounted(Op.Counts))
      return {};
    const unsigned Own = FirstCounted << indexOf(Op.Counts);
    return {Own, Own};
  }

  Mobility ofWork(const MachineInstr &MI, const Instruction &I) const {
    Mobility Result = ofCounting(I.Op);
    Result.Is |= I.Op.Is == Kind::Memory && isMarkedConstant(MI)
                     ? ConstantRead
                     : classesOf(I, MI.mayLoad(MachineInstr::IgnoreBundle),
                                 MI.mayStore(MachineInstr::IgnoreBundle));
    if (I.Op.accessesMemory() &&
        (MI.hasOrderedMemoryRef() || isReadModifyWrite(MI) ||
         MI.hasUnmodeledSideEffects()))
      Result |= {Effect, Accesses | Effect};
    return Result;
  }

  /// Only plain work is folded, and EXEC is the same after it as before.
  Mobility ofFoldedBranch(const MachineInstr &Header) const {
    Translator Translate(Isa, *Header.getMF());
    Mobility Result;
    for (const MachineInstr &MI : membersOf(Header))
      Result |= ofWork(MI, Translate.translate(MI));
    return Result;
  }

  Mobility ofStatement(const MachineInstr &Asm) const {
    if (writesControl(Asm) || !readStatement(Asm)->undeclaredBy(Asm).empty())
      return Pinned;
    Mobility Result;
    if (Asm.hasUnmodeledSideEffects())
      Result = {VolatileAssembly, VolatileAssembly};
    const auto Parts = partsOf(Asm, Isa);
    const auto Pads = [](const StatementPart &P) {
      return P.Timing.Op.has(Padding);
    };
    if (Parts.empty()) {
      Result.Is |= Salu;
      // To order accesses is all that such a statement can be for.
      if (Asm.mayLoadOrStore()) // It clobbers memory.
        Result |= {Effect, (Accesses & ~ConstantRead) | Effect};
    } else if (all_of(Parts, Pads)) {
      return Pinned; // We cannot tell which hazard the author has in mind.
    }
    for (const StatementPart &Part :
         make_filter_range(Parts, std::not_fn(Pads)))
      Result |= ofPart(Asm, Part);
    return Result;
  }

  Mobility ofPart(const MachineInstr &Asm, const StatementPart &Part) const {
    const Instruction &I = Part.Timing;
    if (const std::optional<Mobility> Found = ofSynchronisation(Asm, I))
      return *Found;
    if (!isUnderstood(Part))
      return Pinned;
    Mobility Result = ofCounting(I.Op);
    Result.Is |= classesOf(I, Part.Loads, Part.Stores);
    if (!Part.Loads && !Part.Stores)
      return Result;
    // A store may tell another wave that all before it is done. A load may read
    // such a flag, and rely on the hardware to keep its own queue in order.
    if (I.is(OpcodeTrait::Atomic) || (Part.Stores && !I.Op.has(WritesLds)) ||
        I.is(OpcodeTrait::Flat))
      Result |= {Effect, Accesses | Effect};
    else if (I.Op.Is == Kind::Lds)
      Result.Blocks |= LdsRead | LdsWrite;
    else
      Result.Blocks |= GlobalReads | MemoryWrite | ScalarRead;
    return Result;
  }

  const Conventions &Rules;
  InstructionSet &Isa;
};

} // namespace

void addFenceConstraints(Region &R, Originals Source, const Conventions &Rules,
                         InstructionSet &Isa, IterationBoundary Boundary) {
  struct Interval {
    std::optional<NodeId> Blocker;
    std::vector<NodeId> Members; ///< Since the blocker.
  };
  std::array<Interval, NumClasses> Classes;
  MobilityFinder Mobilities(Rules, Isa);
  for (const auto [Index, MI] : enumerate(Source)) {
    if (!MI) {
      Classes = {};
      continue;
    }
    const NodeId N = Index;
    Mobilities.IsRepeated = N < Boundary.Period;
    const Mobility S = Mobilities.of(*MI, R.Code[N]);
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
