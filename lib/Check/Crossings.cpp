//===- Crossings.cpp - What must not move across what ---------------------===//

#include "coexec/Check/Reordering.h"

using namespace llvm;

namespace coexec {
namespace {

/// The kinds of work, as the bits of a set.
enum Work : unsigned {
  Scalar = 1 << 0,
  Vector = 1 << 1,
  Transcendental = 1 << 2,
  Matrix = 1 << 3,
  GlobalRead = 1 << 4,
  UnchangingRead = 1 << 5, ///< Also global.
  GlobalWrite = 1 << 6,
  LdsRead = 1 << 7,
  LdsWrite = 1 << 8,
  ScalarRead = 1 << 9,
  Synchronisation = 1 << 10,
  VolatileStatement = 1 << 11,
};
using Kinds = unsigned;
constexpr unsigned NumKinds = 12;
constexpr Kinds Nothing = 0;
constexpr Kinds Everything = (1U << NumKinds) - 1;
constexpr Kinds Global = GlobalRead | UnchangingRead | GlobalWrite;
constexpr Kinds Memory =
    Global | LdsRead | LdsWrite | ScalarRead | Synchronisation;

/// Nothing for what moves no data, and so is only bound by its registers.
Kinds workOf(const Action &A) {
  const verify::Meaning &Opcode = *A.Opcode;
  if (Opcode.has(verify::Synchronises))
    return Synchronisation;
  if (Opcode.has(verify::OnScalarUnit))
    return A.Loads || A.Stores ? ScalarRead : Scalar;
  if (A.Loads || A.Stores) {
    if (Opcode.Runs == verify::Pipeline::Lds ||
        (Opcode.has(verify::Flat) && !A.Stores))
      return A.Stores ? LdsWrite : LdsRead;
    return A.Stores ? GlobalWrite : GlobalRead;
  }
  if (!Opcode.isValu())
    return Nothing;
  if (Opcode.has(verify::MatrixWork))
    return Matrix;
  return Opcode.has(verify::Transcendental) ? Transcendental : Vector;
}

Kinds heldByMask(int64_t Mask) {
  const auto Unless = [&](int64_t Bits, Kinds Held) {
    return (Mask & Bits) != 0 ? Nothing : Held;
  };
  return Unless(0x5, Scalar) | Unless(0x3, Vector) |
         Unless(0x401, Transcendental) | Unless(0x9, Matrix) |
         Unless(0x30, GlobalRead | UnchangingRead) | Unless(0x50, GlobalWrite) |
         Unless(0x180, LdsRead) | Unless(0x280, LdsWrite) | VolatileStatement;
}

Kinds volatilityOf(const MachineInstr &MI) {
  return MI.isInlineAsm() && MI.hasUnmodeledSideEffects() ? VolatileStatement
                                                          : Nothing;
}

Kinds kindsOf(const MachineInstr &MI) {
  Kinds Own = volatilityOf(MI);
  if (MI.isMetaInstruction() && !meaningOf(MI).has(verify::Synchronises))
    return Own;
  for (const Action &A : actionsOf(MI))
    if (!MI.isInlineAsm() || !A.Opcode->has(verify::Nop))
      Own |= workOf(A) == GlobalRead && isConstantLoad(MI) ? UnchangingRead
                                                           : workOf(A);
  return Own;
}

/// \p IsRepeated says that another trip follows that of \p MI.
Kinds heldBySynchronisation(const MachineInstr &MI, bool IsRepeated) {
  const bool IsNarrow =
      isLdsOnly(MI) || (IsRepeated && isLdsOnlyUntilLastTrip(MI));
  return Memory & ~UnchangingRead & ~(IsNarrow ? GlobalRead : Nothing);
}

/// For one instruction of the statement \p Asm.
Kinds heldByAction(const Action &A, const MachineInstr &Asm, bool IsRepeated) {
  const verify::Meaning &Opcode = *A.Opcode;
  if (Opcode.has(verify::Synchronises))
    return heldBySynchronisation(Asm, IsRepeated);
  if (Opcode.has(verify::SetsPriority))
    return Everything & ~Scalar;
  if (A.Stores && !Opcode.has(verify::FillsLds))
    return Memory;
  if (A.Loads)
    return Opcode.Runs == verify::Pipeline::Lds ? LdsRead | LdsWrite
                                                : Global | ScalarRead;
  return A.HasResult && !Opcode.has(verify::ReadsHardware) ? Nothing
                                                           : Everything;
}

Kinds heldByStatement(const MachineInstr &Asm, bool IsRepeated) {
  const auto Actions = actionsOf(Asm);
  const auto Pads = [](const Action &A) { return A.Opcode->has(verify::Nop); };
  if (isOpaqueAssembly(Asm) || (!Actions.empty() && all_of(Actions, Pads)))
    return Everything;
  Kinds Held = volatilityOf(Asm);
  if (Actions.empty() && Asm.mayLoadOrStore()) // It clobbers memory.
    Held |= Memory & ~UnchangingRead;
  for (const Action &A : make_filter_range(Actions, std::not_fn(Pads)))
    Held |= heldByAction(A, Asm, IsRepeated);
  return Held;
}

/// The kinds of work that may not cross \p MI.
Kinds heldBy(const MachineInstr &MI, Overruled Hints, bool IsRepeated) {
  const verify::Meaning &Opcode = meaningOf(MI);
  if (Opcode.has(verify::HintWithMask))
    return Hints == Overruled::AllHints ? Nothing
                                        : heldByMask(MI.getOperand(0).getImm());
  if (Opcode.has(verify::Hint))
    return Hints == Overruled::Nothing ? Everything : Nothing;
  if (Opcode.has(verify::MarksCopies))
    return heldBySynchronisation(MI, IsRepeated) & (Global | Synchronisation);
  if (Opcode.has(verify::Synchronises))
    return heldBySynchronisation(MI, IsRepeated);
  if (Opcode.has(verify::SetsPriority))
    return Everything & ~Scalar;
  if (MI.isInlineAsm())
    return heldByStatement(MI, IsRepeated);
  if (MI.isCall() || MI.isTerminator() || MI.isPosition())
    return Everything;
  if (MI.mayLoadOrStore(MachineInstr::IgnoreBundle) && !MI.isBundle())
    return MI.hasOrderedMemoryRef() || isAtomicOrVolatile(MI) ||
                   MI.hasUnmodeledSideEffects()
               ? Memory
               : Nothing;
  return MI.hasUnmodeledSideEffects() ? Everything : Nothing;
}

} // namespace

std::optional<Violation> checkCrossings(const Reordering &R, Overruled Hints,
                                        size_t Repeated) {
  // Of the instructions so far, the one that is now last, for each kind: among
  // those that are of it, and among those that hold it.
  std::array<unsigned, NumKinds> Members{};
  std::array<unsigned, NumKinds> Holders{};
  for (const auto [Was, MI, Position] : enumerate(R.Before, R.NewPosition)) {
    if (MI->isTerminator() && Position != Was)
      return Violation{MI, "no longer ends its block"};
    const std::bitset<NumKinds> Held = heldBy(*MI, Hints, Was < Repeated);
    std::bitset<NumKinds> Own = kindsOf(*MI);
    if (Own.none() && Held.all())
      Own = Synchronisation;
    for (unsigned W = 0; W < NumKinds; ++W) {
      if (Own[W] && Holders[W] > Position)
        return Violation{MI, "crosses " + quote(*R.After[Holders[W]])};
      if (Held[W] && Members[W] > Position)
        return Violation{R.After[Members[W]], "crosses " + quote(*MI)};
      if (Own[W])
        Members[W] = std::max(Members[W], Position);
      if (Held[W])
        Holders[W] = std::max(Holders[W], Position);
    }
  }
  return std::nullopt;
}

} // namespace coexec
