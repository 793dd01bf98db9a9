//===- Crossings.cpp - What must not move across what ---------------------===//

#include "coexec/Assembly/Statement.h"
#include "coexec/Check/Reordering.h"
#include "llvm/CodeGen/MachineFunction.h"

using namespace llvm;

namespace coexec {
namespace {

enum Work : uint8_t {
  Scalar,
  Vector,
  Transcendental,
  Matrix,
  GlobalRead,
  UnchangingRead, ///< Also global.
  GlobalWrite,
  LdsRead,
  LdsWrite,
  ScalarRead,
  Synchronisation,
  VolatileStatement,
  NumKinds
};
using Kinds = std::bitset<NumKinds>;

Kinds only(std::initializer_list<Work> List) {
  Kinds Set;
  for (const Work W : List)
    Set.set(W);
  return Set;
}

/// Empty for what moves no data, and so is only bound by its registers.
std::optional<Work> workOf(const Action &A) {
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
    return std::nullopt;
  if (Opcode.has(verify::MatrixWork))
    return Matrix;
  return Opcode.has(verify::Transcendental) ? Transcendental : Vector;
}

Kinds heldByMask(int64_t Mask) {
  const auto Unless = [&](int64_t Bits, Work W) {
    return (Mask & Bits) != 0 ? Kinds() : only({W});
  };
  return Unless(0x5, Scalar) | Unless(0x3, Vector) |
         Unless(0x401, Transcendental) | Unless(0x9, Matrix) |
         Unless(0x30, GlobalRead) | Unless(0x30, UnchangingRead) |
         Unless(0x50, GlobalWrite) | Unless(0x180, LdsRead) |
         Unless(0x280, LdsWrite) | only({VolatileStatement});
}

Kinds kindsOf(const MachineInstr &MI) {
  Kinds Own;
  Own[VolatileStatement] = MI.isInlineAsm() && isVolatileAssembly(MI);
  if (MI.isMetaInstruction() && !meaningOf(MI).has(verify::Synchronises))
    return Own;
  for (const Action &A : actionsOf(MI))
    if (const std::optional<Work> W = workOf(A);
        W && !(MI.isInlineAsm() && A.Opcode->has(verify::Nop)))
      Own.set(W == GlobalRead && isConstantLoad(MI) ? UnchangingRead : *W);
  return Own;
}

Kinds memory() {
  return only({GlobalRead, UnchangingRead, GlobalWrite, LdsRead, LdsWrite,
               ScalarRead, Synchronisation});
}

Kinds heldBySynchronisation(const MachineInstr &MI) {
  return memory() & ~only({UnchangingRead}) &
         ~(isLdsOnly(MI) ? only({GlobalRead}) : Kinds());
}

/// For one instruction of the statement \p Asm.
Kinds heldByAction(const Action &A, const MachineInstr &Asm) {
  const verify::Meaning &Opcode = *A.Opcode;
  if (Opcode.has(verify::Synchronises))
    return heldBySynchronisation(Asm);
  if (Opcode.has(verify::SetsPriority))
    return ~only({Scalar});
  if (A.Stores && !Opcode.has(verify::FillsLds))
    return memory();
  if (A.Loads && Opcode.Runs == verify::Pipeline::Lds)
    return only({LdsRead, LdsWrite});
  if (A.Loads)
    return only({GlobalRead, UnchangingRead, GlobalWrite, ScalarRead});
  return A.HasResult && !Opcode.has(verify::ReadsHardware) ? Kinds()
                                                           : Kinds().set();
}

Kinds heldByStatement(const MachineInstr &Asm) {
  const auto Actions = actionsOf(Asm);
  const auto Pads = [](const Action &A) { return A.Opcode->has(verify::Nop); };
  if (isOpaqueAssembly(Asm) || (!Actions.empty() && all_of(Actions, Pads)))
    return Kinds().set();
  Kinds Held;
  if (Actions.empty() && clobbersMemory(Asm))
    Held = memory() & ~only({UnchangingRead});
  Held[VolatileStatement] = isVolatileAssembly(Asm);
  for (const Action &A : make_filter_range(Actions, std::not_fn(Pads)))
    Held |= heldByAction(A, Asm);
  return Held;
}

/// The kinds of work that may not cross \p MI.
Kinds heldBy(const MachineInstr &MI, Overruled Hints) {
  const verify::Meaning &Opcode = meaningOf(MI);
  if (Opcode.has(verify::HintWithMask))
    return Hints == Overruled::AllHints ? Kinds()
                                        : heldByMask(MI.getOperand(0).getImm());
  if (Opcode.has(verify::Hint))
    return Hints == Overruled::Nothing ? Kinds().set() : Kinds();
  if (Opcode.has(verify::MarksCopies))
    return only({GlobalRead, UnchangingRead, GlobalWrite, Synchronisation});
  if (Opcode.has(verify::AwaitsMark))
    return memory();
  if (Opcode.has(verify::Synchronises))
    return heldBySynchronisation(MI);
  if (Opcode.has(verify::SetsPriority))
    return ~only({Scalar});
  if (MI.isInlineAsm())
    return heldByStatement(MI);
  if (MI.isCall() || MI.isTerminator() || MI.isPosition())
    return Kinds().set();
  if (MI.mayLoadOrStore(MachineInstr::IgnoreBundle) && !MI.isBundle())
    return MI.hasOrderedMemoryRef() || isAtomicOrVolatile(MI) ||
                   MI.hasUnmodeledSideEffects()
               ? memory()
               : Kinds();
  return MI.hasUnmodeledSideEffects() ? Kinds().set() : Kinds();
}

} // namespace

std::optional<Violation> checkCrossings(const Reordering &R, Overruled Hints) {
  // Of the instructions so far, the one that is now last, for each kind: among
  // those that are of it, and among those that hold it.
  using Last = std::array<std::optional<unsigned>, NumKinds>;
  Last Members;
  Last Holders;
  for (const auto [Was, MI, Position] : enumerate(R.Before, R.NewPosition)) {
    if (MI->isTerminator() && Position != Was)
      return Violation{MI, "no longer ends its block"};
    const Kinds Held = heldBy(*MI, Hints);
    Kinds Own = kindsOf(*MI);
    if (Own.none() && Held.all())
      Own.set(Synchronisation);
    for (unsigned W = 0; W < NumKinds; ++W) {
      if (Own[W] && Holders[W] > Position)
        return Violation{MI,
                         "crosses " + quote(*R.After[Holders[W].value_or(0)])};
      if (Held[W] && Members[W] > Position)
        return Violation{R.After[Members[W].value_or(0)],
                         "crosses " + quote(*MI)};
      if (Own[W])
        Members[W] = std::max(Members[W].value_or(0), Position);
      if (Held[W])
        Holders[W] = std::max(Holders[W].value_or(0), Position);
    }
  }
  return std::nullopt;
}

} // namespace coexec
