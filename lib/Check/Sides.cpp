//===- Sides.cpp - What stays on its side of what -------------------------===//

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

bool isHint(StringRef Name) {
  return Name.starts_with("SCHED_") || Name == "IGLP_OPT";
}

bool synchronises(StringRef Name) {
  return Name.starts_with("S_WAIT") || Name.starts_with("S_BARRIER") ||
         Name == "ATOMIC_FENCE" || Name == "WAVE_BARRIER" ||
         Name.ends_with("ASYNCMARK");
}

/// Empty for what moves no data, and so is only bound by its registers.
std::optional<Work> workOf(const Action &A) {
  const StringRef Name = A.Opcode;
  if (synchronises(Name))
    return Synchronisation;
  if (A.Loads || A.Stores) {
    if (Name.starts_with("DS_") || (Name.starts_with("FLAT_") && !A.Stores))
      return A.Stores ? LdsWrite : LdsRead;
    if (Name.starts_with("S_"))
      return ScalarRead;
    return A.Stores ? GlobalWrite : GlobalRead;
  }
  if (Name.starts_with("S_"))
    return Scalar;
  if (!Name.starts_with("V_"))
    return std::nullopt;
  if (Name.contains("MFMA") || Name.contains("WMMA"))
    return Matrix;
  for (const StringRef Function : {"_EXP_", "_LOG_", "_RCP_", "_RSQ_", "_SQRT_",
                                   "_SIN_", "_COS_", "_TANH_"})
    if (Name.contains(Function) && !Name.contains("FREXP"))
      return Transcendental;
  return Vector;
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
  if (MI.isMetaInstruction() && !synchronises(opcodeOf(MI)))
    return Own;
  for (const Action &A : actionsOf(MI))
    if (const std::optional<Work> W = workOf(A);
        W && !(MI.isInlineAsm() && A.Opcode.contains("_NOP")))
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
  const StringRef Name = A.Opcode;
  if (synchronises(Name))
    return heldBySynchronisation(Asm);
  if (Name == "S_SETPRIO")
    return ~only({Scalar});
  if (A.Stores && !(Name.contains("_LDS") && Name.contains("LOAD")))
    return memory();
  if (A.Loads && Name.starts_with("DS_"))
    return only({LdsRead, LdsWrite});
  if (A.Loads)
    return only({GlobalRead, UnchangingRead, GlobalWrite, ScalarRead});
  const bool ReadsHardware = Name.starts_with("S_GET") ||
                             Name.starts_with("S_MEM") ||
                             Name.starts_with("S_SENDMSG");
  return A.HasResult && !ReadsHardware ? Kinds() : Kinds().set();
}

Kinds heldByStatement(const MachineInstr &Asm) {
  const auto Actions = actionsOf(Asm);
  const auto Pads = [](const Action &A) {
    return A.Opcode == "S_NOP" || A.Opcode.starts_with("V_NOP");
  };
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
  const StringRef Name = opcodeOf(MI);
  if (Name == "SCHED_BARRIER")
    return Hints == Overruled::AllHints ? Kinds()
                                        : heldByMask(MI.getOperand(0).getImm());
  if (isHint(Name))
    return Hints == Overruled::Nothing ? Kinds().set() : Kinds();
  if (Name == "ASYNCMARK")
    return only({GlobalRead, UnchangingRead, GlobalWrite, Synchronisation});
  if (Name == "WAIT_ASYNCMARK")
    return memory();
  if (synchronises(Name))
    return heldBySynchronisation(MI);
  if (Name == "S_SETPRIO")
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

std::optional<Violation> checkSides(const Reordering &R, Overruled Hints) {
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
