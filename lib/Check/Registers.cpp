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
  Lanes(const MachineFunction &MF, ArrayRef<Register> Ignored)
      : Ignored(Ignored), MRI(MF.getRegInfo()),
        TRI(*MRI.getTargetRegisterInfo()), Exec(findRegister(TRI, "EXEC")),
        Count(TRI.getNumRegUnits()) {}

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
    if (is_contained(Ignored, R))
      return;
    const LaneBitmask All = MRI.getMaxLaneMaskForVReg(R);
    const auto [Entry, IsNew] = FirstLane.try_emplace(R, Count);
    if (IsNew)
      Count += All.getHighestLane() + 1;
    const LaneBitmask Named =
        SubRegister == 0 ? All : All & TRI.getSubRegIndexLaneMask(SubRegister);
    for (uint64_t Left = Named.getAsInteger(); Left != 0; Left &= Left - 1)
      To.push_back(Entry->second + countr_zero(Left));
  }

  ArrayRef<Register> Ignored;
  const MachineRegisterInfo &MRI;
  const TargetRegisterInfo &TRI;
  Register Exec;
  unsigned Count;
  DenseMap<Register, unsigned> FirstLane;
};

} // namespace

std::optional<Violation> checkRegisters(const Reordering &R, bool HasLiveOuts,
                                        ArrayRef<Register> Renamed) {
  if (R.Before.empty())
    return std::nullopt;
  Lanes Numbering(*R.Before.front()->getMF(), Renamed);
  std::vector<Lanes::Use> Uses(R.After.size());
  for (const auto [MI, Position] : zip_equal(R.Before, R.NewPosition))
    Uses[Position] = Numbering.useOf(*MI);

  // One more than the new position of each lane's writer, or 0.
  using Symbols = std::vector<unsigned>;
  const auto NameOf = [&](unsigned Producer) {
    return Producer != 0 ? quote(*R.After[Producer - 1]) : "the block's input";
  };
  std::vector<Symbols> Expected(R.After.size());
  Symbols Old(Numbering.count());
  for (const unsigned Position : R.NewPosition) {
    Expected[Position].reserve(Uses[Position].Read.size());
    for (const unsigned Lane : Uses[Position].Read)
      Expected[Position].push_back(Old[Lane]);
    for (const unsigned Lane : Uses[Position].Written)
      Old[Lane] = Position + 1;
  }

  Symbols New(Numbering.count());
  for (const auto &[Position, MI, Use, Wanted] :
       enumerate(R.After, Uses, Expected)) {
    for (const auto [Lane, Producer] : zip_equal(Use.Read, Wanted))
      if (New[Lane] != Producer)
        return Violation{MI, "reads from " + NameOf(New[Lane]) +
                                 " instead of " + NameOf(Producer)};
    for (const unsigned Lane : Use.Written)
      New[Lane] = Position + 1;
  }
  for (const auto [Lane, Was, Is] : enumerate(Old, New))
    if (Was != Is && (HasLiveOuts || !Numbering.isUnreservedPhysical(Lane)))
      return Violation{R.After[Is - 1],
                       "overwrites the result of " + NameOf(Was)};
  return std::nullopt;
}

} // namespace coexec
