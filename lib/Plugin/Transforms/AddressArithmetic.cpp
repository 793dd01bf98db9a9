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
// LLVM also leaves some loop-invariant arithmetic in place, to save registers.
// We hoist it where stock's code has registers to spare.
//
//===----------------------------------------------------------------------===//

#include "coexec/Check/LoopValues.h"
#include "coexec/Plugin/Transforms/Blocks.h"
#include "coexec/Plugin/Transforms/SimpleLoop.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// A counter that only serves to make sums.
struct FoldedCounter {
  MachineInstr *Increment;
  SmallVector<MachineInstr *, 1> Sums;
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
      Found.Leaving.insert_range(Counter.Sums);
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
    return opcodeName(MI).starts_with("V_") && isArithmetic(MI) &&
           ownsResult(MI) && !isLiveInto(Loop, resultOf(MI)) &&
           all_of(MI.uses(),
                  [&](const MachineOperand &MO) { return isInvariant(MO); });
  }

  /// The invariant that \p MI adds to \p Counter; null if it does anything
  /// else.
  const MachineOperand *addendOf(const MachineInstr &MI,
                                 Register Counter) const {
    const StringRef Name = opcodeName(MI);
    constexpr unsigned Clamp = 3;
    if (Name != "V_ADD_U32_e32" &&
        (Name != "V_ADD_U32_e64" || MI.getOperand(Clamp).getImm() != 0))
      return nullptr;
    for (const unsigned N : {1, 2})
      if (const MachineOperand &MO = MI.getOperand(N);
          MO.isReg() && MO.getReg() == Counter && MO.getSubReg() == 0 &&
          isInvariant(MI.getOperand(3 - N)) && !MI.isBundled() &&
          ownsResult(MI))
        return &MI.getOperand(3 - N);
    return nullptr;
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
    if (!addendOf(Increment, R) || isLiveInto(exitOf(Loop), R))
      return std::nullopt;
    FoldedCounter Counter{&Increment, {}};
    size_t Freed = 1;
    for (MachineInstr &User : MRI.use_nodbg_instructions(R)) {
      if (User.getParent() != &Loop || &User == &Increment)
        continue;
      const MachineOperand *Base = addendOf(User, R);
      if (!Base || isLiveInto(Loop, resultOf(User)) ||
          isLiveInto(exitOf(Loop), resultOf(User)))
        return std::nullopt;
      Counter.Sums.push_back(&User);
      Freed += isLastNeed(*Base) ? 1 : 0;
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

/// Returns the loop's new preheader.
MachineBasicBlock &carryOut(const LoopEdit &Edit) {
  MachineBasicBlock &Loop = *Edit.Loop;
  MachineFunction &MF = *Loop.getParent();
  for (const auto &[Increment, Sums] : Edit.Counters) {
    dropDebugValues(Loop, resultOf(*Increment));
    for (const MachineInstr *Sum : Sums) {
      MachineInstr *Own = MF.CloneMachineInstr(Increment);
      Own->substituteRegister(resultOf(*Increment), resultOf(*Sum), 0,
                              *MF.getSubtarget().getRegisterInfo());
      Own->clearFlags(MachineInstr::NoUWrap | MachineInstr::NoSWrap);
      Loop.insert(Loop.getFirstTerminator(), Own);
    }
  }
  // In their old order, they give each sum the value of its first trip.
  MachineBasicBlock &Before = addPreheader(Loop);
  for (MachineInstr &MI : make_early_inc_range(Loop))
    if (Edit.Leaving.contains(&MI))
      Before.splice(Before.getFirstTerminator(), &Loop, MI);
  return Before;
}

class SimplifyLoops final : public Change {
public:
  explicit SimplifyLoops(std::vector<LoopEdit> Edits)
      : Edits(std::move(Edits)) {}

  /// The checker needs the changed code, so apply() calls it.
  std::optional<Violation> check(const Site &) const override {
    return std::nullopt;
  }

  void apply(const Site &At) const override {
    // A loop's new preheader may become the exit of the one before it.
    std::vector<LoopValues> Expected;
    Expected.reserve(Edits.size());
    for (const LoopEdit &Edit : Edits)
      Expected.emplace_back(*Edit.Loop, *At.Facts.Intervals);
    for (const auto &[Edit, Values] : zip_equal(Edits, Expected))
      if (const auto Fault = Values.compare(carryOut(Edit)))
        fail(At.MF.getFunction(),
             "the checker rejected simpler addresses: " + Fault->describe());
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
  StringRef label() const override { return "simplifying addresses"; }
  bool isAllowed(const Settings &Asked) const override {
    return !Asked.KeepLoops;
  }
  bool reshapesLoops() const override { return true; }

  std::unique_ptr<Change> proposeForFunction(const Site &At) const override {
    // The order has better uses for most of the registers that stock leaves.
    constexpr int SpareDivisor = 4;
    const int Spare = (availableRegisters(At.MF, At.Stock.RegisterLimit).Vgprs -
                       static_cast<int>(At.Stock.VectorRegisters)) /
                      SpareDivisor;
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
