//===- Registers.cpp - The same producer for every lane -------------------===//
//
// Runs both orders on symbols: a lane holds the instruction that last wrote it.
// If each instruction reads the same symbols in both, it computes the same
// values, by induction. EXEC, M0, MODE, SCC and VCC are lanes like any other.
//
//   before           after
//   A: v0 = ...      A: v0 = ...
//   B: ... = v0      C: v0 = ...
//   C: v0 = ...      B: ... = v0      reads from C instead of A
//
//===----------------------------------------------------------------------===//

#include "coexec/Assembly/Statement.h"
#include "coexec/Check/FoldedBranch.h"
#include "coexec/Check/Reordering.h"
#include "coexec/Isa/InstructionSet.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

class Lanes {
public:
  explicit Lanes(const MachineFunction &MF)
      : MRI(MF.getRegInfo()), TRI(*MRI.getTargetRegisterInfo()),
        Exec(findRegister(TRI, "EXEC")), Count(TRI.getNumRegUnits()) {}

  unsigned count() const { return Count; }

  bool isUnreservedPhysical(unsigned Lane) const {
    return Lane < TRI.getNumRegUnits() &&
           !MRI.isReservedRegUnit(static_cast<MCRegUnit>(Lane));
  }

  struct Use {
    SmallVector<unsigned, 0> Read;
    SmallVector<unsigned, 0> Written;
  };

  Use useOf(const MachineInstr &MI) {
    Use Result;
    for (const MachineOperand &MO : MI.operands())
      if (MO.isReg() && MO.getReg() && (MO.isDef() || !MO.isUndef()))
        append(MO.getReg(), MO.getSubReg(),
               MO.isDef() ? Result.Written : Result.Read);
    if (MI.isCopy()) // It names no EXEC, but may become a vector move.
      append(Exec, 0, Result.Read);
    if (isFoldedBranch(MI))
      addMembers(MI, Result);
    if (MI.isInlineAsm())
      for (const auto &[Special, IsWritten] :
           readStatement(MI)->undeclaredBy(MI))
        append(Special, 0, IsWritten ? Result.Written : Result.Read);
    return Result;
  }

private:
  /// A conditional block may be skipped, so what it writes may keep its old
  /// value, as if it were read. checkFoldedBranch() sees to EXEC.
  void addMembers(const MachineInstr &Header, Use &Whole) {
    append(Exec, 0, Whole.Read);
    SmallVector<unsigned, 0> Own; // Physical lanes that a member has written.
    for (const MachineInstr &MI : membersOf(Header)) {
      if (MI.isDebugInstr())
        continue;
      const Use Member = useOf(MI);
      copy_if(Member.Read, std::back_inserter(Whole.Read),
              [&](unsigned Lane) { return !is_contained(Own, Lane); });
      for (const unsigned Lane : Member.Written) {
        if (Lane < TRI.getNumRegUnits() &&
            TRI.hasRegUnit(Exec, static_cast<MCRegUnit>(Lane)))
          continue;
        Whole.Written.push_back(Lane);
        (isUnreservedPhysical(Lane) ? Own : Whole.Read).push_back(Lane);
      }
    }
  }

  void append(Register R, unsigned SubRegister, SmallVectorImpl<unsigned> &To) {
    if (R.isPhysical()) {
      if (!StringRef(TRI.getName(R)).starts_with("SGPR_NULL"))
        for (const MCRegUnit Part : TRI.regunits(R))
          To.push_back(static_cast<unsigned>(Part));
      return;
    }
    const LaneBitmask All = MRI.getMaxLaneMaskForVReg(R);
    const auto [Entry, IsNew] = FirstLane.try_emplace(R, Count);
    if (IsNew)
      Count += All.getHighestLane() + 1;
    const LaneBitmask Named =
        SubRegister == 0 ? All : All & TRI.getSubRegIndexLaneMask(SubRegister);
    for (uint64_t Left = Named.getAsInteger(); Left != 0; Left &= Left - 1)
      To.push_back(Entry->second + countr_zero(Left));
  }

  const MachineRegisterInfo &MRI;
  const TargetRegisterInfo &TRI;
  Register Exec;
  unsigned Count;
  DenseMap<Register, unsigned> FirstLane;
};

std::string nameOf(const MachineInstr *Producer) {
  return Producer ? quote(*Producer) : "the block's input";
}

} // namespace

std::optional<Violation> checkRegisters(const Reordering &R, bool HasLiveOuts) {
  if (R.Before.empty())
    return std::nullopt;
  Lanes Numbering(*R.Before.front()->getMF());
  std::vector<Lanes::Use> Uses(R.After.size());
  for (const auto [MI, Position] : zip_equal(R.Before, R.NewPosition))
    Uses[Position] = Numbering.useOf(*MI);

  using Symbols = std::vector<const MachineInstr *>;
  std::vector<Symbols> Expected(R.After.size());
  Symbols Old(Numbering.count());
  for (const auto [MI, Position] : zip_equal(R.Before, R.NewPosition)) {
    Expected[Position].reserve(Uses[Position].Read.size());
    for (const unsigned Lane : Uses[Position].Read)
      Expected[Position].push_back(Old[Lane]);
    for (const unsigned Lane : Uses[Position].Written)
      Old[Lane] = MI;
  }

  Symbols New(Numbering.count());
  for (const auto &[MI, Use, Wanted] : zip_equal(R.After, Uses, Expected)) {
    for (const auto [Lane, Producer] : zip_equal(Use.Read, Wanted))
      if (New[Lane] != Producer)
        return Violation{MI, "reads from " + nameOf(New[Lane]) +
                                 " instead of " + nameOf(Producer)};
    for (const unsigned Lane : Use.Written)
      New[Lane] = MI;
  }
  for (const auto [Lane, Was, Is] : enumerate(Old, New))
    if (Was != Is && (HasLiveOuts || !Numbering.isUnreservedPhysical(Lane)))
      return Violation{Is, "overwrites the result of " + nameOf(Was)};
  return std::nullopt;
}

} // namespace coexec
