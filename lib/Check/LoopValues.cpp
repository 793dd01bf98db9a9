//===- LoopValues.cpp - A rewritten loop computes the same ----------------===//

#include "coexec/Check/LoopValues.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

using Word = uint64_t;

Word mix(auto... Parts) { return hash_combine(Parts...); }

/// A word for each 32 bits of a virtual register, and for each unit of a
/// physical one. One that nothing has written has a value of its own.
class Registers {
public:
  explicit Registers(const MachineRegisterInfo &MRI)
      : MRI(MRI), TRI(*MRI.getTargetRegisterInfo()) {}

  MutableArrayRef<Word> wordsOf(Register R) {
    const auto [Entry, IsNew] = Virtual.try_emplace(R);
    if (IsNew)
      for (const unsigned N : seq(divideCeil(bitsOf(R), 32)))
        Entry->second.push_back(mix(R.id(), N));
    return Entry->second;
  }

  void read(const MachineOperand &MO, SmallVectorImpl<Word> &Into) {
    if (MO.isImm())
      Into.push_back(MO.getImm());
    else if (!MO.isReg())
      Into.push_back(hash_value(MO));
    else if (!MO.getReg() || MO.isUndef())
      Into.push_back(0);
    else if (MO.getReg().isPhysical())
      for (const MCRegUnit Part : TRI.regunits(MO.getReg()))
        Into.push_back(mix(Physical.lookup(Part), static_cast<Word>(Part)));
    else if (isHalf(MO))
      Into.push_back(mix(partOf(MO).front(), MO.getSubReg()));
    else
      append_range(Into, partOf(MO));
  }

  /// \p Values gives the word for each index.
  void write(const MachineOperand &MO, function_ref<Word(size_t)> Values) {
    if (MO.getReg().isPhysical()) {
      // The null register stays as it is.
      if (!TRI.isConstantPhysReg(MO.getReg()))
        for (const MCRegUnit Part : TRI.regunits(MO.getReg()))
          Physical[Part] = Values(0);
      return;
    }
    if (MO.isUndef())
      fill(wordsOf(MO.getReg()), 0);
    const bool KeepsOtherHalf = isHalf(MO);
    for (const auto [N, Old] : enumerate(partOf(MO)))
      Old = KeepsOtherHalf ? mix(Old, Values(N)) : Values(N);
  }

private:
  unsigned bitsOf(Register R) const { return TRI.getRegSizeInBits(R, MRI); }

  bool isHalf(const MachineOperand &MO) const {
    return MO.getSubReg() != 0 && TRI.getSubRegIdxSize(MO.getSubReg()) < 32;
  }

  MutableArrayRef<Word> partOf(const MachineOperand &MO) {
    const unsigned Part = MO.getSubReg();
    const MutableArrayRef<Word> Whole = wordsOf(MO.getReg());
    return Part == 0 ? Whole
                     : Whole.slice(TRI.getSubRegIdxOffset(Part) / 32,
                                   divideCeil(TRI.getSubRegIdxSize(Part), 32));
  }

  const MachineRegisterInfo &MRI;
  const TargetRegisterInfo &TRI;
  DenseMap<Register, SmallVector<Word, 4>> Virtual;
  DenseMap<MCRegUnit, Word> Physical;
};

/// Empty unless \p MI is an addition or a shift of 32 bits.
std::optional<uint32_t> compute(const MachineInstr &MI, ArrayRef<Word> In) {
  const verify::Meaning &Opcode = meaningOf(MI);
  constexpr unsigned Clamp = 3;
  constexpr Word Bits = 31;
  if (Opcode.has(verify::Adds) && (MI.getNumExplicitOperands() <= Clamp ||
                                   MI.getOperand(Clamp).getImm() == 0))
    return In[0] + In[1];
  // A made-up distance could shift all that tells two values apart out of them.
  const auto IsConstant = [&](unsigned N) { return MI.getOperand(N).isImm(); };
  if (Opcode.has(verify::Shifts) && IsConstant(1))
    return In[1] << (In[0] & Bits);
  if (Opcode.has(verify::ShiftsThenAdds) && IsConstant(2))
    return (In[0] << (In[1] & Bits)) + In[2];
  if (Opcode.has(verify::AddsThenShifts) && IsConstant(3))
    return (In[0] + In[1]) << (In[2] & Bits);
  return std::nullopt;
}

bool isGlobalLoad(const MachineInstr &MI) {
  return meaningOf(MI).has(verify::GlobalOnly) &&
         !MI.mayStore(MachineInstr::IgnoreBundle) &&
         MI.mayLoad(MachineInstr::IgnoreBundle);
}

bool hasEffect(const MachineInstr &MI) {
  return MI.mayLoadOrStore(MachineInstr::IgnoreBundle) ||
         MI.hasUnmodeledSideEffects() || MI.isInlineAsm();
}

void execute(const MachineInstr &MI, Registers &State, LoopValues::Run &Seen) {
  SmallVector<Word, 64> Inputs;
  for (const MachineOperand &MO : MI.operands())
    if (!MO.isReg() ? !MO.isMBB() : MO.isUse())
      State.read(MO, Inputs);
  Word Result = mix(MI.getOpcode(), ArrayRef(Inputs));
  if (MI.isConditionalBranch())
    Seen.Conditions.push_back(Result);
  else if (isGlobalLoad(MI))
    Seen.Loads.push_back(Result = mix(Result, Seen.Loads.size()));
  else if (hasEffect(MI))
    Seen.OtherEffects.push_back(Result = mix(Result, Seen.OtherEffects.size()));

  const std::optional<uint32_t> Computed = compute(MI, Inputs);
  for (const MachineOperand &MO : MI.all_defs())
    State.write(MO, [&](size_t N) {
      if (MI.isCopy() && MO.getReg().isVirtual() && N < Inputs.size())
        return Inputs[N];
      return Computed ? Word{*Computed} : mix(Result, MO.getOperandNo(), N);
    });
}

} // namespace

LoopValues::LoopValues(const MachineBasicBlock &Loop,
                       const LiveIntervals &LIS) {
  for (const MachineBasicBlock *To : Loop.successors())
    After = To != &Loop ? To : After;
  DenseSet<Register> Known;
  for (const MachineInstr &MI : Loop.instrs()) {
    if (MI.isConditionalBranch())
      JumpsToGoOn = MI.getOperand(0).getMBB() == &Loop;
    for (const MachineOperand &MO : MI.all_defs())
      if (const Register R = MO.getReg();
          R.isVirtual() && Known.insert(R).second &&
          LIS.isLiveInToMBB(LIS.getInterval(R), After))
        LiveOut.push_back(R);
  }
  for (const unsigned Trips : seq_inclusive(1U, MaxTrips))
    Expected.push_back(run(Loop, Trips));
}

LoopValues::Run LoopValues::run(const MachineBasicBlock &Entry,
                                unsigned Trips) const {
  Run Seen;
  Registers State(Entry.getParent()->getRegInfo());
  const MachineBasicBlock *MBB = &Entry;
  // A path that is longer has gone astray.
  for (unsigned Left = 2 * MaxTrips; MBB && MBB != After && Left != 0; --Left) {
    const MachineBasicBlock *Next = MBB->getNextNode();
    for (const MachineInstr &MI : MBB->instrs()) {
      if (MI.isDebugInstr() || MI.isBundle())
        continue;
      if (!MI.isUnconditionalBranch())
        execute(MI, State, Seen);
      if (MI.isUnconditionalBranch() ||
          (MI.isBranch() && (Seen.Conditions.size() < Trips) == JumpsToGoOn)) {
        Next = MI.getOperand(0).getMBB();
        break;
      }
    }
    MBB = Next;
  }
  Seen.Ends = MBB == After;
  for (const Register R : LiveOut)
    append_range(Seen.Results, State.wordsOf(R));
  return Seen;
}

std::optional<Violation>
LoopValues::compare(const MachineBasicBlock &Entry) const {
  for (const auto &[Index, Wanted] : enumerate(Expected)) {
    const Run Seen = run(Entry, Index + 1);
    const std::pair<bool, StringRef> Tests[] = {
        {Seen.Ends && Seen.Conditions == Wanted.Conditions, "branches"},
        {Seen.Loads == Wanted.Loads, "global loads"},
        {Seen.OtherEffects == Wanted.OtherEffects, "effects"},
        {Seen.Results == Wanted.Results, "results"}};
    for (const auto &[Agree, What] : Tests)
      if (!Agree)
        return Violation{&Entry.back(), ("enters a loop with other " + What +
                                         " in " + Twine(Index + 1) + " trips")
                                            .str()};
  }
  return std::nullopt;
}

} // namespace coexec
