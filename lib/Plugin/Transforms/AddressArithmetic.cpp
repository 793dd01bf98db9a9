//===- AddressArithmetic.cpp - Takes vector additions out of loops --------===//
//
// LLVM's strength reduction often keeps a counter for each load and adds a base
// to it in each trip, though the sum could count by itself. That saves an
// addition and a register, and the load need not wait for a fresh result:
//
//   loop: a = add base, i                a = add base, i
//         load a                  loop:  load a
//         i = add i, 128                 a = add a, 128
//
// LLVM 23 counts elements instead, and shifts the counter to get bytes. Such a
// sum counts by itself too, with a step that is shifted likewise.
//
// LLVM also leaves some loop-invariant arithmetic in place, to save registers.
// We hoist it where stock's code has registers to spare.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Transforms/Blocks.h"
#include "coexec/Plugin/Transforms/Loops/SimpleLoop.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// An instruction whose result grows with a counter.
struct Sum {
  MachineInstr *MI;
  const MachineOperand *Addend; ///< An invariant; null if it only shifts.
  unsigned Shift;
};

/// A counter that only serves to make sums.
struct FoldedCounter {
  MachineInstr *Increment;
  const MachineOperand *Step;
  SmallVector<Sum, 1> Sums;
};

struct LoopEdit {
  MachineBasicBlock *Loop;
  std::vector<FoldedCounter> Counters;
  /// Invariants, increments and sums.
  SmallPtrSet<MachineInstr *, 16> Leaving;
};

Register resultOf(const MachineInstr &MI) { return MI.getOperand(0).getReg(); }

class EditFinder {
public:
  EditFinder(MachineBasicBlock &Loop, const LiveIntervals &LIS)
      : Loop(Loop), LIS(LIS), MRI(Loop.getParent()->getRegInfo()),
        HasAssembly(any_of(Loop, std::mem_fn(&MachineInstr::isInlineAsm))),
        Found{&Loop, {}, {}} {}

  /// Invariants may take up to \p Spare more registers.
  LoopEdit run(int Spare) {
    for (MachineInstr &MI : Loop)
      if (Spare > 0 && isInvariant(MI)) {
        Found.Leaving.insert(&MI);
        --Spare;
      }
    for (MachineInstr &MI : Loop)
      if (std::optional<FoldedCounter> Counter = counterOf(MI))
        Found.Counters.push_back(std::move(*Counter));
    for (const FoldedCounter &Counter : Found.Counters) {
      Found.Leaving.insert(Counter.Increment);
      for (const Sum &S : Counter.Sums)
        Found.Leaving.insert(S.MI);
    }
    return std::move(Found);
  }

private:
  bool isLiveInto(const MachineBasicBlock &MBB, Register R) const {
    return LIS.isLiveInToMBB(LIS.getInterval(R), &MBB);
  }

  /// Whether \p MI alone writes its result, which is all of one VGPR.
  bool ownsResult(const MachineInstr &MI) const {
    const MachineOperand &MO = MI.getOperand(0);
    return hasSingleElement(MI.all_defs()) && MO.isReg() && MO.isDef() &&
           MO.getReg().isVirtual() && MO.getSubReg() == 0 && !MO.isTied() &&
           MRI.getTargetRegisterInfo()->getRegSizeInBits(MO.getReg(), MRI) ==
               32 &&
           writersIn(Loop, MO.getReg()).size() == 1;
  }

  bool isInvariant(const MachineOperand &MO) const {
    if (!MO.isReg())
      return true;
    if (MO.getReg().isPhysical()) {
      const StringRef Name = MRI.getTargetRegisterInfo()->getName(MO.getReg());
      // A statement may change the rounding mode without saying so.
      return MO.isImplicit() &&
             (Name == "EXEC" || (Name == "MODE" && !HasAssembly));
    }
    return all_of(writersIn(Loop, MO.getReg()),
                  [&](MachineInstr *MI) { return Found.Leaving.contains(MI); });
  }

  bool isInvariant(const MachineInstr &MI) const {
    return is(MI, OpcodeTrait::Vector) && isArithmetic(MI) && ownsResult(MI) &&
           !isLiveInto(Loop, resultOf(MI)) &&
           all_of(MI.uses(),
                  [&](const MachineOperand &MO) { return isInvariant(MO); });
  }

  /// Empty unless \p MI only adds an invariant to \p Counter, shifts it by a
  /// constant, or does both.
  std::optional<Sum> sumOf(MachineInstr &MI, Register Counter) const {
    /// The positions of its operands; 0 for one that it lacks.
    struct Form {
      OpcodeTrait Computes;
      unsigned Counter, Addend, Shift;
    };
    constexpr Form Forms[] = {{OpcodeTrait::IntegerAdd, 1, 2, 0},
                              {OpcodeTrait::IntegerAdd, 2, 1, 0},
                              {OpcodeTrait::ShiftLeft, 2, 0, 1},
                              {OpcodeTrait::ShiftThenAdd, 1, 3, 2},
                              {OpcodeTrait::AddThenShift, 1, 2, 3},
                              {OpcodeTrait::AddThenShift, 2, 1, 3}};
    const bool HasClamp =
        is(MI, OpcodeTrait::IntegerAdd) && is(MI, OpcodeTrait::LongEncoding);
    for (const Form &F : Forms) {
      if (!is(MI, F.Computes) || MI.isBundled() || !ownsResult(MI))
        continue;
      const auto At = [&](unsigned Position) {
        return Position == 0 ? nullptr : &MI.getOperand(Position);
      };
      const MachineOperand &Counted = MI.getOperand(F.Counter);
      const MachineOperand *Addend = At(F.Addend);
      const MachineOperand *Shift = At(F.Shift);
      const MachineOperand *Clamp = At(HasClamp ? 3 : 0);
      if (Counted.isReg() && Counted.getReg() == Counter &&
          Counted.getSubReg() == 0 && (!Addend || isInvariant(*Addend)) &&
          (!Shift || (Shift->isImm() && isUInt<5>(Shift->getImm()))) &&
          (!Clamp || Clamp->getImm() == 0))
        return Sum{&MI, Addend,
                   Shift ? static_cast<unsigned>(Shift->getImm()) : 0};
    }
    return std::nullopt;
  }

  /// Whether the loop needs a register for \p MO only because of this use.
  bool isLastNeed(const MachineOperand &MO) const {
    return MO.isReg() && !isLiveInto(exitOf(Loop), MO.getReg()) &&
           none_of(MRI.use_nodbg_operands(MO.getReg()),
                   [&](const MachineOperand &Use) {
                     return &Use != &MO &&
                            Use.getParent()->getParent() == &Loop;
                   });
  }

  std::optional<FoldedCounter> counterOf(MachineInstr &Increment) const {
    if (!isArithmetic(Increment) || !ownsResult(Increment))
      return std::nullopt;
    const Register R = resultOf(Increment);
    const std::optional<Sum> Own = sumOf(Increment, R);
    if (!Own || !Own->Addend || Own->Shift != 0 ||
        !(Own->Addend->isReg() || Own->Addend->isImm()) ||
        isLiveInto(exitOf(Loop), R))
      return std::nullopt;
    FoldedCounter Counter{&Increment, Own->Addend, {}};
    size_t Freed = 1;
    for (MachineInstr &User : MRI.use_nodbg_instructions(R)) {
      if (User.getParent() != &Loop || &User == &Increment)
        continue;
      const std::optional<Sum> Made = sumOf(User, R);
      if (!Made || isLiveInto(Loop, resultOf(User)) ||
          isLiveInto(exitOf(Loop), resultOf(User)))
        return std::nullopt;
      Counter.Sums.push_back(*Made);
      Freed += Made->Addend && isLastNeed(*Made->Addend) ? 1 : 0;
    }
    // Each sum comes to live through the whole loop.
    if (Counter.Sums.empty() || Counter.Sums.size() > Freed)
      return std::nullopt;
    return Counter;
  }

  MachineBasicBlock &Loop;
  const LiveIntervals &LIS;
  const MachineRegisterInfo &MRI;
  bool HasAssembly;
  LoopEdit Found;
};

/// Makes each step once for each shift of it, ahead of the loop.
class ShiftedSteps {
public:
  ShiftedSteps(MachineBasicBlock &Preheader, InstructionSet &Isa)
      : Preheader(Preheader), Isa(Isa) {}

  /// \p Like is a register of the class that the result may have.
  MachineOperand get(const MachineOperand &Step, unsigned Shift,
                     Register Like) {
    if (Step.isImm())
      return MachineOperand::CreateImm(
          static_cast<int32_t>(static_cast<uint32_t>(Step.getImm()) << Shift));
    MachineFunction &MF = *Preheader.getParent();
    Register &Shifted = Made[{Step.getReg(), Step.getSubReg(), Shift}];
    if (!Shifted) {
      Shifted = MF.getRegInfo().cloneVirtualRegister(Like);
      BuildMI(Preheader, Preheader.getFirstTerminator(), DebugLoc(),
              Isa.opcodeNamed(opcodes::VectorShiftLeft), Shifted)
          .addImm(Shift)
          .add(Step);
    }
    return MachineOperand::CreateReg(Shifted, /*isDef=*/false);
  }

private:
  MachineBasicBlock &Preheader;
  InstructionSet &Isa;
  DenseMap<std::tuple<Register, unsigned, unsigned>, Register> Made;
};

void carryOut(const LoopEdit &Edit, InstructionSet &Isa) {
  MachineBasicBlock &Loop = *Edit.Loop;
  MachineFunction &MF = *Loop.getParent();
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  // In their old order, they give each sum the value of its first trip.
  MachineBasicBlock &Before = addPreheader(Loop);
  for (MachineInstr &MI : make_early_inc_range(Loop))
    if (Edit.Leaving.contains(&MI))
      Before.splice(Before.getFirstTerminator(), &Loop, MI);
  ShiftedSteps Steps(Before, Isa);
  for (const auto &[Increment, Step, Sums] : Edit.Counters) {
    dropDebugValues(Loop, resultOf(*Increment));
    for (const Sum &S : Sums) {
      const Register R = resultOf(*S.MI);
      if (S.Shift != 0) {
        // Only this encoding takes any constant on every GPU.
        BuildMI(Loop, Loop.getFirstTerminator(), Increment->getDebugLoc(),
                Isa.opcodeNamed(opcodes::VectorAdd), R)
            .add(Steps.get(*Step, S.Shift, R))
            .addReg(R);
        continue;
      }
      MachineInstr *Own = MF.CloneMachineInstr(Increment);
      Own->substituteRegister(resultOf(*Increment), R, 0,
                              *STI.getRegisterInfo());
      Own->clearFlags(MachineInstr::NoUWrap | MachineInstr::NoSWrap);
      Loop.insert(Loop.getFirstTerminator(), Own);
    }
  }
}

class SimplifyLoops final : public Change {
public:
  explicit SimplifyLoops(std::vector<LoopEdit> Edits)
      : Edits(std::move(Edits)) {}

  void apply(const Site &At) const override {
    for (const LoopEdit &Edit : Edits)
      carryOut(Edit, At.Isa);
    reanalyse(At.MF, At.Facts);
    for (const LoopEdit &Edit : Edits)
      eraseDeadArithmetic(*Edit.Loop->getPrevNode(), *At.Facts.Intervals);
  }

  void describe(Remark &R) const override {
    size_t Saved = 0;
    for (const LoopEdit &Edit : Edits) {
      Saved += Edit.Leaving.size();
      for (const FoldedCounter &Counter : Edit.Counters)
        Saved -= Counter.Sums.size();
    }
    R << "took " << Field("Instructions", Saved)
      << " vector instructions out of loops";
  }

private:
  std::vector<LoopEdit> Edits;
};

class AddressArithmetic final : public Transform {
public:
  AddressArithmetic()
      : Transform({.Name = "addresses",
                   .Label = "simplifying addresses",
                   .Droppable = true}) {}

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    const int Spare = (availableRegisters(At.MF, At.Stock.RegisterLimit).Vgprs -
                       static_cast<int>(At.Stock.VectorRegisters)) /
                      At.Asked.Constants.HoistingDivisor;
    std::vector<LoopEdit> Edits;
    for (const MachineRegion &Where : findRegions(At.MF, At.Facts.Loops)) {
      if (!isSimpleLoop(Where, At.Isa) || !Where.hasMatrixWork())
        continue;
      LoopEdit Edit =
          EditFinder(*Where.Blocks.front(), *At.Facts.Intervals).run(Spare);
      if (!Edit.Leaving.empty())
        Edits.push_back(std::move(Edit));
    }
    return Edits.empty() ? nullptr
                         : std::make_unique<SimplifyLoops>(std::move(Edits));
  }
};

} // namespace

const Transform &addressArithmetic() {
  static const AddressArithmetic Instance;
  return Instance;
}

} // namespace coexec
