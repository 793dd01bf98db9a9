//===- Cells.cpp - Numbers the cells of a function ------------------------===//

#include "coexec/Validate/Cells.h"
#include "coexec/Check/Reordering.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"

using namespace llvm;

namespace coexec::validate {

CellNumbering::CellNumbering(const MachineFunction &MF, Program &Into)
    : MRI(MF.getRegInfo()), TRI(*MRI.getTargetRegisterInfo()), Into(Into),
      Virtuals(MRI.getNumVirtRegs()) {
  const auto Note = [&](const MachineOperand &MO,
                        const MachineBasicBlock &MBB) {
    if (MO.getReg().isPhysical()) {
      ofPhysical(MO.getReg()); // So that a call knows all that it may clobber.
    } else if (MO.getReg()) {
      Virtual &V = Virtuals[MO.getReg().virtRegIndex()];
      V.IsLocal &= V.Home ? V.Home == &MBB : !MO.readsReg();
      V.Home = &MBB;
    }
  };
  for (const MachineBasicBlock &MBB : MF)
    for (const MachineInstr &MI : MBB.instrs())
      if (!MI.isDebugInstr() && !MI.isBundle())
        for (const bool Defines : {false, true})
          for (const MachineOperand &MO : MI.operands())
            if (MO.isReg() && MO.isDef() == Defines)
              Note(MO, MBB);
}

Operand::Kind CellNumbering::kindOf(MCRegister R) const {
  const StringRef Name = TRI.getName(R);
  return Name.starts_with("VGPR") || Name.starts_with("AGPR") ? Operand::Vector
                                                              : Operand::Scalar;
}

Cell CellNumbering::cellNamed(uint64_t Name, LastingCell New) {
  const auto [Entry, IsNew] = Named.try_emplace(Name, Into.Cells.size());
  if (IsNew)
    Into.Cells.push_back(New);
  return Entry->second;
}

Operand CellNumbering::ofPhysical(MCRegister R) {
  if (const auto Known = Physicals.find(R); Known != Physicals.end())
    return Known->second;
  // Each dword, by its offset. A half has the dword that it is part of.
  SmallVector<std::pair<unsigned, MCRegister>> Parts;
  for (MCSubRegIndexIterator Part(R, &TRI); Part.isValid(); ++Part)
    if (TRI.getSubRegIdxSize(Part.getSubRegIndex()) == 32)
      Parts.emplace_back(TRI.getSubRegIdxOffset(Part.getSubRegIndex()),
                         Part.getSubReg());
  sort(Parts, less_first());
  std::optional<unsigned> Half;
  if (Parts.empty() && StringRef(TRI.getName(R)).ends_with("16") &&
      TRI.subregs(R).empty()) {
    for (const MCRegister Super : TRI.superregs(R))
      if (range_size(TRI.subregs(Super)) == 2) {
        Parts = {{0, Super}};
        Half = TRI.getSubRegIdxOffset(TRI.getSubRegIndex(Super, R)) / 16;
      }
  }
  if (Parts.empty())
    Parts = {{0, R}};
  Operand O{kindOf(R), 0, static_cast<uint32_t>(Into.Pool.size())};
  const unsigned PerDword = 32 / cellBits(O.Is);
  if (Half && PerDword == 1)
    Into.Unreadable = "it names half of a register";
  for (const MCRegister Dword : make_second_range(Parts)) {
    Dwords.insert(Dword);
    for (const unsigned N : seq(PerDword))
      if (const uint32_t Name = 2 * Dword.id() + N;
          PerDword == 1 || !Half || Half == N)
        Into.Pool.push_back(cellNamed(Name, {Name, O.Is == Operand::Vector}));
  }
  O.Size = Into.Pool.size() - O.First;
  return Physicals[R] = O;
}

const Operand &CellNumbering::wholeOf(Register R) {
  Virtual &V = Virtuals[R.virtRegIndex()];
  if (V.Whole.Size != 0)
    return V.Whole;
  const TargetRegisterClass &Class = *MRI.getRegClass(R);
  const Operand::Kind Is = kindOf(Class.getRegister(0));
  V.Whole = {Is,
             static_cast<uint16_t>(divideCeil(
                 TRI.getRegSizeInBits(Class).getFixedValue(), cellBits(Is))),
             static_cast<uint32_t>(Into.Pool.size())};
  for ([[maybe_unused]] const unsigned N : seq(V.Whole.Size)) {
    Into.Pool.push_back(V.IsLocal ? LocalCell | Locals++ : Into.Cells.size());
    if (!V.IsLocal)
      Into.Cells.push_back({0, Is == Operand::Vector});
  }
  return V.Whole;
}

Operand CellNumbering::of(const MachineOperand &MO) {
  const Register R = MO.getReg();
  Operand O = R.isPhysical() ? ofPhysical(R) : wholeOf(R);
  if (const unsigned Part = MO.getSubReg(); Part != 0) {
    const unsigned Bits = cellBits(O.Is);
    if (TRI.getSubRegIdxSize(Part) < Bits)
      Into.Unreadable = "it names half of a register";
    O.First += TRI.getSubRegIdxOffset(Part) / Bits;
    O.Size = divideCeil(TRI.getSubRegIdxSize(Part), Bits);
  }
  // LLVM leaves the flag on V_SET_INACTIVE's mask when it fills that in, and
  // puts it on the first of the registers that an instruction indexes.
  const bool IsUnread =
      MO.isUndef() && !meaningOf(*MO.getParent())
                           .has(verify::NeedsOwnMask, verify::IndexesRegisters);
  if (MO.isDef() ? R.isPhysical() && TRI.isConstantPhysReg(R) : IsUnread)
    O.Is = Operand::Undefined;
  return O;
}

Operand CellNumbering::besides(const MachineOperand &Def) {
  const Operand Written = of(Def);
  const Operand &Whole = wholeOf(Def.getReg());
  Operand Rest{Whole.Is, static_cast<uint16_t>(Whole.Size - Written.Size),
               static_cast<uint32_t>(Into.Pool.size())};
  for (const uint32_t N : seq(Whole.First, Whole.First + Whole.Size))
    if (N < Written.First || N >= Written.First + Written.Size)
      Into.Pool.push_back(Cell{Into.Pool[N]});
  return Rest;
}

Operand CellNumbering::ofSlot(int Slot, int64_t Offset, const Operand &Like) {
  const Operand O{Like.Is, Like.Size, static_cast<uint32_t>(Into.Pool.size())};
  for (const unsigned N : seq(Like.Size))
    Into.Pool.push_back(
        cellNamed(Make_64(Slot + 1, Offset + N * cellBits(Like.Is) / 8),
                  {0, Like.Is == Operand::Vector}));
  return O;
}

Operand CellNumbering::unnamed(unsigned Count) {
  const Operand O{Operand::Scalar, static_cast<uint16_t>(Count),
                  static_cast<uint32_t>(Into.Pool.size())};
  append_range(Into.Pool,
               seq<Cell>(Into.Cells.size(), Into.Cells.size() + Count));
  Into.Cells.resize(Into.Cells.size() + Count);
  return O;
}

Operand CellNumbering::ofConstant(int64_t Value, unsigned Count) {
  const Operand O{Operand::Constant, static_cast<uint16_t>(Count),
                  static_cast<uint32_t>(Into.Pool.size())};
  Into.Pool.push_back(Lo_32(Value));
  Into.Pool.insert(Into.Pool.end(), Count - 1, Hi_32(Value));
  return O;
}

SmallVector<Operand> CellNumbering::clobberedBy(const MachineOperand &Mask) {
  SmallVector<Operand> Clobbered;
  for (const MCRegister R : SmallVector<MCRegister>(Dwords.getArrayRef()))
    if (Mask.clobbersPhysReg(R) && !MRI.isReserved(R))
      Clobbered.push_back(ofPhysical(R));
  return Clobbered;
}

} // namespace coexec::validate
