//===- TripCount.cpp - How often a loop runs, from its scalar code --------===//

#include "coexec/Plugin/Transforms/Loops/TripCount.h"
#include "coexec/Code/ScalarValues.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

using Value = ScalarValue;

/// Knows whole registers of 32 or 64 bits, and the halves of the latter. A lane
/// mask is 0 or -1, as some lane is active and all that are go the same way.
class Interpreter {
public:
  Interpreter(const MachineBasicBlock &Entry, const LiveIntervals &LIS)
      : LIS(LIS), MRI(Entry.getParent()->getRegInfo()),
        TRI(*MRI.getTargetRegisterInfo()), Start(LIS.getMBBEndIdx(&Entry)) {}

  void run(const MachineInstr &MI) {
    const auto Source = [&](unsigned N) {
      N += MI.getNumExplicitDefs();
      return N < MI.getNumExplicitOperands() ? read(MI.getOperand(N)) : Value();
    };
    const auto [Result, Flag] =
        is(MI, ScalarFunction::Unknown)
            ? ScalarResult()
            : evaluateScalar(opcodeOf(MI), Source(0), Source(1), Scc);
    for (const MachineOperand &MO : MI.all_defs()) {
      if (MO.getReg().isVirtual())
        write(MO, MO.isImplicit() ? Value() : Result);
      else if (nameOf(MO) == "SCC")
        Scc = Flag;
      else if (nameOf(MO).starts_with("VCC"))
        Vcc = MO.isImplicit() ? Value() : Result;
    }
  }

  /// For a conditional branch.
  std::optional<bool> isTaken(const MachineInstr &Branch) const {
    return evaluateBranch(opcodeOf(Branch), Scc, Vcc);
  }

private:
  using Dword = std::pair<Register, unsigned>;

  StringRef nameOf(const MachineOperand &MO) const {
    return TRI.getName(MO.getReg());
  }

  /// The first and the count.
  std::pair<unsigned, unsigned> dwordsOf(const MachineOperand &MO) const {
    if (const unsigned Part = MO.getSubReg(); Part != 0)
      return {TRI.getSubRegIdxOffset(Part) / 32,
              TRI.getSubRegIdxSize(Part) / 32};
    return {0, TRI.getRegSizeInBits(MO.getReg(), MRI).getFixedValue() / 32};
  }

  Value read(const MachineOperand &MO) const {
    if (MO.isImm())
      return MO.getImm();
    if (!MO.isReg() || MO.isUndef())
      return {};
    if (MO.getReg().isPhysical())
      return nameOf(MO).starts_with("EXEC") ? Value(-1) : Value();
    const auto [First, Count] = dwordsOf(MO);
    const auto Part = [&](unsigned N) {
      const auto Found = Known.find({MO.getReg(), First + N});
      return Found != Known.end() ? Found->second
                                  : initial({MO.getReg(), First + N});
    };
    const Value Low = Part(0);
    if (Count != 2)
      return Count == 1 ? Low : Value();
    const Value High = Part(1);
    return Low && High ? Value(Make_64(*High, *Low)) : Value();
  }

  void write(const MachineOperand &MO, Value New) {
    const auto [First, Count] = dwordsOf(MO);
    for (const unsigned N : seq(std::max(1U, Count)))
      Known[{MO.getReg(), First + N}] =
          New && Count != 0 && Count <= 2
              ? Value(static_cast<int32_t>(*New >> 32 * N))
              : Value();
  }

  /// The constant that the last write before the loop leaves, if there is one
  /// such write on all paths.
  Value initial(Dword Wanted) const {
    const LiveInterval &Interval = LIS.getInterval(Wanted.first);
    for (const VNInfo *Def = Interval.getVNInfoBefore(Start);
         Def && !Def->isPHIDef(); Def = Interval.getVNInfoBefore(Def->def)) {
      const MachineInstr &MI = *LIS.getInstructionFromIndex(Def->def);
      if (!is(MI, OpcodeTrait::ScalarMove) || !MI.getOperand(1).isImm())
        return {};
      if (const auto [First, Count] = dwordsOf(MI.getOperand(0));
          Wanted.second >= First && Wanted.second < First + Count)
        return static_cast<int32_t>(MI.getOperand(1).getImm() >>
                                    32 * (Wanted.second - First));
    }
    return {};
  }

  const LiveIntervals &LIS;
  const MachineRegisterInfo &MRI;
  const TargetRegisterInfo &TRI;
  SlotIndex Start;
  DenseMap<Dword, Value> Known; ///< What the loop has written.
  std::optional<bool> Scc;
  Value Vcc;
};

} // namespace

std::optional<unsigned> findTripCount(const MachineLoop &Loop,
                                      const LiveIntervals &LIS,
                                      unsigned MaxTrips) {
  const MachineBasicBlock &Body = *Loop.getHeader();
  const MachineBasicBlock *Entry = Loop.getLoopPredecessor();
  const auto Branch = Body.getFirstTerminator();
  if (!Entry || Body.succ_size() != 2 ||
      !all_of(Body.terminators(), [](const MachineInstr &MI) {
        return is(MI, OpcodeTrait::UniformBranch);
      }))
    return std::nullopt;
  Interpreter Scalars(*Entry, LIS);
  for (unsigned Trips = 1; Trips <= MaxTrips; ++Trips) {
    for (const MachineInstr &MI : make_range(Body.begin(), Branch))
      Scalars.run(MI);
    const std::optional<bool> Taken = Scalars.isTaken(*Branch);
    if (!Taken)
      break;
    if (*Taken != (Branch->getOperand(0).getMBB() == &Body))
      return Trips;
  }
  return std::nullopt;
}

} // namespace coexec
